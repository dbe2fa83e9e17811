#include "train/loop.h"

#include <set>

#include "data/service/nlu_store_writer.h"
#include "infer/nlu/predict.h"
#include "infer/nlu/scoring.h"
#include "support/ranks.h"
#include "support/small_model.h"
#include "train/nlu/evaluate.h"
#include "train/nlu/task.h"

namespace modex::loop_test {
namespace {

Utterance row(int number) {
  const std::string text =
      std::string(1 + (number % 7), static_cast<char>('a' + (number % 26))) + " b c";
  return {text, format_text("d{}", number % 5), "intent0"};
}

std::string write_rows(int train, int dev) {
  const std::string path = shared_folder() / "rows.h5";
  if (world().channel().is_root()) {
    write_nlu_store(path, [&](const RowSink& sink) {
      for (int i = 0; i < train + dev; ++i) sink(i < dev ? Split::kDev : Split::kTrain, row(i));
    });
  }
  world().channel().barrier("a test's store");
  return path;
}

TEST(Evaluation, CountsEachRowOnce) {
  // Fewer rows than ranks, an odd number, and more than one batch.
  for (const int rows : {1, 101, 1031}) {
    const SmallTrainer one(alone(), {});
    Scorer expected;
    std::vector<std::string> texts(rows);
    for (int i = 0; i < rows; ++i) texts[i] = row(i).text;
    const std::vector<Prediction> predictions = predict(one.model(), texts);
    RejectionScorer rejections;
    for (int i = 0; i < rows; ++i) {
      expected.add(row(i), predictions[i].parse);
      rejections.add(row(i), predictions[i]);
    }
    std::vector<Scores::Metric> metrics = expected.scores().metrics;
    std::ranges::copy(rejections.metrics(), std::back_inserter(metrics));

    NluService service(world().channel(), 1, write_rows(0, rows));
    for (const int replicas : replica_counts()) {
      const SmallTrainer many(world(), {.replicas = replicas});
      const Scores scores = evaluate(many.model(), service, {Split::kDev});
      EXPECT_EQ(scores.count, rows);
      // In bf16, rounding decides a few of an untrained model's near ties.
      for (size_t i = 0; i < scores.metrics.size(); ++i)
        EXPECT_THAT(scores.metrics[i].value, testing::NanSensitiveDoubleNear(
                                                 metrics[i].value, target().tolerance(1e-6, 0.03)));
    }
  }
}

class TrainingLoop : public testing::Test {
 protected:
  Outcome train(int dev_rows, std::span<Reporter* const> reporters = {}) {
    if (config.data.path.empty()) config.data = {.path = write_rows(21, dev_rows), .readers = 2};
    config.model.scratch = {
        .vocabulary = 100, .layers = 2, .width = 16, .heads = 2, .inner_width = 16};
    NluCorpus corpus(config.data, world().channel());
    config.train.start_from = checkpoints.find_newest_whole(world().channel());
    config.train.resuming = !config.train.start_from.empty();
    NluTask task(config, corpus, target().context(world()));
    Outcome outcome = run_training(task, config, checkpoints, reporters);
    expect_same_on_all_ranks(
        format_text("{} {}", outcome.progress.steps, outcome.progress.best_epoch), "the outcome");
    EXPECT_TRUE(std::filesystem::exists(checkpoints.model() / "manifest.json"));
    return outcome;
  }

  // Three steps an epoch, the last of one row.
  RunConfig config{.train = {.epochs = 9, .batch_size = 10, .patience = 2}};
  CheckpointManager checkpoints{shared_folder()};
};

TEST_F(TrainingLoop, AllRanksStopEarlyAtTheSameStep) {
  config.train.learning_rate = 0;
  const Outcome outcome = train(41);
  EXPECT_EQ(outcome.reason, Outcome::Reason::kNoGain);
  EXPECT_EQ(outcome.progress.peak_epoch, 1);
  EXPECT_EQ(outcome.progress.steps, 9);
}

TEST_F(TrainingLoop, AFewDevRowsNeitherStopTheRunNorKeepAnEarlyEpoch) {
  config.train.learning_rate = 0;
  config.train.epochs = 4;
  const Outcome outcome = train(2);  // Some ranks have no dev row of their own to judge by.
  EXPECT_EQ(outcome.reason, Outcome::Reason::kAllEpochs);
  EXPECT_EQ(outcome.progress.best_epoch, 4);
}

TEST_F(TrainingLoop, WithoutDevTheLastEpochIsKept) {
  config.train.epochs = 4;
  const Outcome outcome = train(0);
  EXPECT_EQ(outcome.reason, Outcome::Reason::kAllEpochs);
  EXPECT_EQ(outcome.progress.best_epoch, 4);
}

TEST_F(TrainingLoop, StopsAtAGivenStepWithoutEvaluating) {
  config.train.stop_after_steps = 3;
  const Outcome outcome = train(5);
  EXPECT_EQ(outcome.progress.steps, 3);
  EXPECT_FALSE(outcome.progress.best_dev.has_value());
}

/// With one row a step and weights that never change, a step's loss says which row it took.
struct RowsSeen final : Reporter {
  void on_start(int64_t /*steps*/, int64_t /*epochs*/) override {}
  void on_step(const StepRecord& record) override { by_epoch[record.epoch].push_back(record.loss); }
  void on_epoch(const EpochRecord& record) override { evaluated.push_back(record.epoch); }

  std::map<int64_t, std::vector<double>> by_epoch;
  std::vector<int64_t> evaluated;
};

TEST_F(TrainingLoop, ResumedInsideAndAtTheEndOfAnEpochTakesEachRowOncePerEpoch) {
  config.data = {.path = write_rows(5, 0), .readers = 2};
  config.model.dropout = 0;
  config.train = {.epochs = 4, .batch_size = 1, .learning_rate = 0};
  RowsSeen seen;
  for (const int stop : {7, 10, 0}) {
    config.train.stop_after_steps = stop;
    train(0, std::array<Reporter*, 1>{&seen});
  }
  EXPECT_THAT(seen.evaluated, testing::ElementsAre(1, 2, 3, 4));
  const std::vector<double> rows = seen.by_epoch[1];
  ASSERT_EQ(std::set(rows.begin(), rows.end()).size(), 5);
  for (const int epoch : {2, 3, 4})
    EXPECT_THAT(seen.by_epoch[epoch], testing::UnorderedElementsAreArray(rows)) << epoch;
  EXPECT_NE(seen.by_epoch[3], rows);
}

}  // namespace
}  // namespace modex::loop_test
