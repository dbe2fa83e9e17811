#include <highfive/highfive.hpp>

#include "data/nli/catalog.h"
#include "data/nli/generator.h"
#include "data/service/nli_store_writer.h"
#include "nli_support.h"

namespace modex::nli_store_test {
namespace {

using enum Split;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSubsetOf;

class NliStoreTest : public NliDataTest {
 protected:
  std::vector<Pair> write(size_t rows) const {
    std::vector<Pair> written = generate_simple(rows, 1);
    written[0].premise = "Zoë 没有 xxxxx";
    ImportedPairs corpus{.files = {"a.jsonl"}};
    for (size_t row = 0; row < rows; ++row) {
      corpus.pool.push_back({written[row], 0, static_cast<int64_t>(row) + 1});
      corpus.variants[kJoint].rows[kTrain].push_back(row);
    }
    write_nli_store(store, corpus);
    return written;
  }
};

TEST_F(NliStoreTest, GivesRowsBackInAnyOrder) {
  const std::vector<Pair> written = write(1200);
  EXPECT_TRUE(pairs(kTrain) == written);
  EXPECT_THAT(NliStore(store).read(kTrain, std::vector<int64_t>{1199, 0, 8, 7}),
              ElementsAre(written[1199], written[0], written[8], written[7]));
  EXPECT_THAT(NliStore(store).read(kDev, {}), ElementsAre());
}

TEST_F(NliStoreTest, FewerTrainingRowsAreAFixedSample) {
  write(100);
  const auto fingerprint = [&](int rows) {
    return NliStore(store, {.train_rows = rows}).summary().fingerprint;
  };
  const auto sample = pairs(kTrain, {.train_rows = 10});
  const auto all = pairs(kTrain);
  ASSERT_EQ(sample.size(), 10);
  EXPECT_FALSE(std::equal(sample.begin(), sample.end(), all.begin()));
  EXPECT_THAT(sample, IsSubsetOf(pairs(kTrain, {.train_rows = 20})));
  EXPECT_NE(fingerprint(10), fingerprint(20));
  EXPECT_NE(fingerprint(10), fingerprint(0));
  EXPECT_EQ(fingerprint(100), fingerprint(0));
}

TEST_F(NliStoreTest, DamageAndNewerVersionsAreNamed) {
  for (const char* part : {"xxxxx", "source_signatures"}) {
    write(50);
    flip_bit(store, static_cast<int64_t>(read_file(store).find(part)));
    EXPECT_THAT(view_error("joint"), HasSubstr("the store " + store.string()));
  }
  write(50);
  HighFive::File(store, HighFive::File::ReadWrite).getAttribute("version").write(2);
  EXPECT_THAT(view_error("joint"), HasSubstr("upgrade modex"));
  fs::resize_file(store, 1000);
  EXPECT_THAT(view_error("joint"), HasSubstr("cannot read the store"));
}

TEST_F(NliStoreTest, AnImportReplacesOnlyAStore) {
  const fs::path source = folder.write("train.jsonl", sci_row("a"));
  write(5);
  EXPECT_THAT(import_error(folder.write("bad.jsonl", "{\n")), HasSubstr("bad.jsonl:1"));
  EXPECT_THAT(import_error(store), HasSubstr("name its sources"));
  EXPECT_EQ(pairs(kTrain).size(), 5);
  import(source);
  EXPECT_THAT(premises(kTrain), ElementsAre("a"));
  EXPECT_THAT(input_error_of([&] { import_nli({&source, 1}, source, ""); }),
              HasSubstr("not a readable store"));
  EXPECT_THAT(files_in(folder.path()), ElementsAre("bad.jsonl", "pairs.h5", "train.jsonl"));
}

TEST_F(NliStoreTest, ASourceIsImportedAgainOnlyWhenItOrItsKeyChanges) {
  const fs::path source = folder.write("train.jsonl", sci_row("a"));
  const fs::path first = nli_store_for({.path = source});
  const auto written = fs::last_write_time(first);
  EXPECT_EQ(fs::last_write_time(nli_store_for({.path = source})), written);
  EXPECT_NE(nli_store_for({.path = source, .signature_key = "gold_label"}), first);
  folder.write("train.jsonl", sci_row("b"));
  EXPECT_NE(nli_store_for({.path = source}), first);
}

TEST_F(NliStoreTest, AVersion1StoreStillOpens) {
  store = source_folder() / "tests/fixtures/pairs-1/store.h5";
  for (const std::string_view variant : kVariantNames)
    EXPECT_FALSE(pairs(kTest, {named<Variant>(variant)}).empty());
  EXPECT_EQ(pairs(kTrain).at(0),
            (Pair{"the students managed to hide the camera", "the students hid the camera",
                  Relation::kEntailment, "+|-", "manage"}));
}

TEST_F(NliStoreTest, TheCommandsGenerateImportAndInspect) {
  const auto modex = [](Arguments arguments) {
    arguments.insert(arguments.begin(), {build_folder() / "modex", "data"});
    return run_program(arguments);
  };
  const fs::path source = folder / "a.jsonl";
  ASSERT_EQ(modex({"generate", "--out", source, "--rows", "300", "--seed", "2"}).status, 0);
  folder.write("a.jsonl", read_file(source) + sci_row("a", "-"));
  EXPECT_THAT(modex({"import", source, "--out", store}).err, HasSubstr("skipped 1 row labelled"));
  const Json summary = Json::parse(modex({"inspect", store, "--json"}).out);
  EXPECT_EQ(summary["splits"]["test"], pairs(kTest).size());
  EXPECT_EQ(summary["variants"]["nested"].dump(),
            R"({"splits":{"train":480,"dev":60,"test":60},"derived":true})");
  EXPECT_EQ(summary["signatures"], 7);
  EXPECT_EQ(summary["constructions"], 21);
  EXPECT_EQ(summary["skipped"], 1);
  EXPECT_EQ(summary["fingerprint"], read_nli_catalog(store).fingerprint);
}

}  // namespace
}  // namespace modex::nli_store_test
