#include "train/nlu/batches.h"

#include <set>

#include "data/service/nlu_store_writer.h"
#include "support/files.h"
#include "support/small_model.h"

namespace modex::batches_test {
namespace {

std::vector<Example> without_draws(int count) {
  std::vector<Example> examples = random_examples(1, count);
  for (Example& example : examples) example.foreign_branches.clear();
  return examples;
}

TEST(OutOfDomain, EachDomainGetsAsManyForeignExamplesAsItHasOfItsOwn) {
  std::vector<Example> examples = without_draws(200);
  draw_out_of_domain(examples, 1, Random(1));
  std::multiset<int> own;
  std::multiset<int> foreign;
  for (const Example& example : examples) {
    own.insert(example.branch);
    foreign.insert(example.foreign_branches.begin(), example.foreign_branches.end());
    EXPECT_THAT(example.foreign_branches, testing::Not(testing::Contains(example.branch)));
  }
  EXPECT_EQ(foreign, own);
}

TEST(OutOfDomain, TheRatioMayBeAFractionOrZero) {
  for (const double ratio : {0.0, 0.25, 1.5}) {
    std::vector<Example> examples = without_draws(2000);
    draw_out_of_domain(examples, ratio, Random(1));
    double draws = 0;
    for (const Example& example : examples)
      draws += static_cast<double>(example.foreign_branches.size());
    EXPECT_NEAR(draws / 2000, ratio, 0.1 * ratio);
  }
}

TEST(BatchMaker, EachRowComesOncePerEpochWhicheverStepIsMadeFirst) {
  const TemporaryFolder folder;
  write_nlu_store(folder / "rows.h5", [](const RowSink& sink) {
    for (int i = 1; i <= 23; ++i)
      sink(Split::kTrain, {"b " + std::string(i, 'a'), "d2", "intent1", {{"slot1", {2, 2 + i}}}});
  });
  const NluStore store(folder / "rows.h5");
  const auto tokenizer = make_tokenizer(small_tokenizer());
  BatchMaker maker({.train = {.batch_size = 5}}, small_spec(), *tokenizer, 23);
  ASSERT_EQ(maker.steps_per_epoch(), 5);
  const std::string late_step = wire::encode(maker.make(store, 7));

  std::array<std::vector<size_t>, 2> lengths;
  for (int step = 0; step < 10; ++step) {
    for (const Example& example : maker.make(store, step)) {
      lengths[step / 5].push_back(example.ids.size());
      EXPECT_THAT(example.tags, testing::ElementsAre(0, 3))
          << "a tag per word, none for later pieces";
      EXPECT_EQ(std::pair(example.branch, example.intent), std::pair(2, 1));
    }
  }
  EXPECT_NE(lengths[0], lengths[1]);
  for (const auto& epoch : lengths) {
    EXPECT_EQ(epoch.size(), 23);
    EXPECT_EQ(std::set(epoch.begin(), epoch.end()).size(), 23);
  }
  EXPECT_EQ(wire::encode(maker.make(store, 7)), late_step);
}

TEST(Schedule, RisesThenFalls) {
  const TrainConfig config{.learning_rate = 8, .warmup = 0.2};
  std::vector<double> rates;
  for (int step = 1; step <= 10; ++step) rates.push_back(learning_rate_at(config, step, 10));
  EXPECT_THAT(rates, testing::ElementsAre(4, 8, 8, 7, 6, 5, 4, 3, 2, 1));
  EXPECT_EQ(learning_rate_at({.learning_rate = 8, .warmup = 0}, 1, 1), 8);
  EXPECT_EQ(learning_rate_at({.learning_rate = 8, .warmup = 1}, 4, 4), 8);
}

}  // namespace
}  // namespace modex::batches_test
