#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/format.h"
#include "core/random.h"
#include "data/nlu/import.h"
#include "data/nlu/statistics.h"
#include "data/service/nlu_store.h"
#include "data/service/nlu_store_writer.h"
#include "data/service/store_format.h"
#include "support/process.h"

namespace modex::store_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Utterance row(int64_t number) {
  Utterance utterance{format_text("né {} {}", number, std::string(number % 90, 'x')),
                      format_text("domain {}", number % 7), format_text("意图{}", number % 11)};
  for (int32_t i = 0; i < number % 3; ++i)
    utterance.slots.push_back({format_text("slot{}", (number + i) % 5), {2 * i, (2 * i) + 2}});
  return utterance;
}

class StoreTest : public ProgramTest {
 protected:
  void write(int64_t rows) const {
    write_nlu_store(file, [&](const RowSink& sink) {
      for (int64_t i = 0; i < rows; ++i) sink(Split::kTrain, row(i));
      sink(Split::kTest, row(3));
    });
  }
  std::string error_on_reading() const {
    return input_error_of([&] { NluStore(file).for_each(Split::kTrain, [](const Utterance&) {}); });
  }

  fs::path file = folder / "rows.h5";
};

TEST_F(StoreTest, GivesBackAnyRowsInAnyOrder) {
  constexpr int64_t kRows = 40'000;  // More than the writer buffers.
  write(kRows);
  const NluStore store(file);
  EXPECT_THAT(store.summary().rows.values, ElementsAre(kRows, 0, 1));
  EXPECT_EQ(store.summary().intents, 11);
  std::vector<int64_t> wanted = {kRows - 1, 0, 1, 2};
  for (int64_t i = 5; i < kRows - 1; i += 97) wanted.push_back(i);
  Random(1).shuffle(wanted);
  const std::vector<Utterance> found = store.read(Split::kTrain, wanted);
  for (size_t i = 0; i < wanted.size(); ++i) EXPECT_EQ(found.at(i), row(wanted[i]));
  EXPECT_EQ(store.rows_per_domain(Split::kTrain).at("domain 1"), (kRows / 7) + 1);
  EXPECT_THAT(store.read_range(Split::kTest, 0, 9), ElementsAre(row(3)));
  EXPECT_THAT(store.read_range(Split::kDev, 0, 9), ElementsAre());
}

TEST_F(StoreTest, ReadersStartWhileAnotherProcessHoldsALock) {
  write(50);
  const int descriptor = ::open(file.c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(::flock(descriptor, LOCK_EX), 0);
  EXPECT_THROW(HighFive::File(file, HighFive::File::ReadOnly), HighFive::Exception)
      << "HDF5's default";
  const Finished result =
      run_modex(2, training({"data.path=" + file.string(), "data.readers=2", "train.epochs=1"}));
  EXPECT_EQ(result.status, 0) << result.err;
  ::close(descriptor);
}

TEST_F(StoreTest, DamageAndNewerVersionsAreNamed) {
  write(50);
  flip_bit(file, static_cast<int64_t>(read_file(file).find("xxxxx")));
  EXPECT_THAT(error_on_reading(), HasSubstr("rows.h5 is damaged"));
  write(50);
  HighFive::File(file, HighFive::File::ReadWrite)
      .getAttribute("version")
      .write(store_format::kVersion + 1);
  EXPECT_THAT(error_on_reading(), HasSubstr("upgrade modex"));
  fs::resize_file(file, 1000);
  EXPECT_THAT(error_on_reading(), HasSubstr("cannot read the store"));
}

TEST_F(StoreTest, AFailedImportLosesNothing) {
  write(5);
  const std::vector sources = {folder.write("good.jsonl", massive_row("hi")),
                               folder.write("bad.jsonl", "{\n")};
  EXPECT_THAT(input_error_of([&] { import_nlu(sources, file); }), HasSubstr("bad.jsonl:1"));
  EXPECT_THAT(input_error_of([&] { import_nlu({sources.data(), 1}, sources[0]); }),
              HasSubstr("not a readable store"));
  EXPECT_EQ(NluStore(file).summary().rows[Split::kTrain], 5);
  EXPECT_EQ(read_file(sources[0]), massive_row("hi"));
  EXPECT_THAT(files_in(folder.path()), ElementsAre("bad.jsonl", "good.jsonl", "rows.h5"));
}

TEST_F(StoreTest, ASourceIsImportedAgainOnlyWhenItChanges) {
  const fs::path source = folder.write("data/a.jsonl", massive_row("one")).parent_path();
  const fs::path first = nlu_store_for(source);
  const auto written = fs::last_write_time(first);
  EXPECT_EQ(fs::last_write_time(nlu_store_for(source)), written);
  folder.write("data/b.jsonl", massive_row("two"));
  folder.write("data/train_synthetic.jsonl", massive_row("left out"));
  EXPECT_EQ(NluStore(nlu_store_for(source)).summary().rows[Split::kTrain], 2);
}

TEST_F(StoreTest, ADomainsFingerprintFollowsItsOwnRowsInAnyOrder) {
  const auto survey_of = [&](const std::string& rows) {
    return training_statistics(NluStore(nlu_store_for(folder.write("a.jsonl", rows))));
  };
  const std::string first = massive_row("at [time : nine]");
  const std::string second = massive_row("never mind", "alarm", "cancel");
  const DatasetStatistics before = survey_of(first + second + massive_row("play", "music") +
                                             massive_row("x", "unseen", "y", "dev"));
  const DatasetStatistics after = survey_of(massive_row("pray", "music") + second + first);
  ASSERT_EQ(before.domains.size(), 2);
  EXPECT_THAT(before.domains[0].intents, ElementsAre("cancel", "set"));
  EXPECT_TRUE(before.domains[0] == after.domains[0]);
  EXPECT_NE(before.domains[1].fingerprint, after.domains[1].fingerprint);

  write(3000);
  EXPECT_EQ(training_statistics(NluStore(file)).samples.at("domain 0").size(), 11 * 32)
      << "the random draw is within what the intents keep";
}

}  // namespace
}  // namespace modex::store_test
