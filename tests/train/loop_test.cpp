#include "train/loop.h"

#include "data/store_writer.h"
#include "infer/predict.h"
#include "infer/scoring.h"
#include "support/ranks.h"
#include "support/small_model.h"
#include "train/evaluate.h"
#include "train/nlu_task.h"

namespace modex {
namespace {

Utterance row(int number) {
  const std::string text =
      std::string(1 + (number % 7), static_cast<char>('a' + (number % 26))) + " b c";
  return {text, std::format("d{}", number % 5), "intent0"};
}

std::string write_rows(int train, int dev) {
  const std::string path = shared_folder() / "rows.h5";
  if (world().channel().is_root()) {
    write_store(path, [&](const RowSink& sink) {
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
    for (int i = 0; i < rows; ++i) expected.add(row(i), predictions[i].parse);

    DatasetService service(world().channel(), 1, write_rows(0, rows));
    for (const int replicas : replica_counts()) {
      const SmallTrainer many(world(), {.replicas = replicas});
      const Scores scores = evaluate(many.model(), service, Split::kDev, rows);
      EXPECT_EQ(scores.count, rows);
      for (size_t i = 0; i < scores.metrics.size(); ++i)
        EXPECT_EQ(scores.metrics[i].value, expected.scores().metrics[i].value);
    }
  }
}

class TrainingLoop : public testing::Test {
 protected:
  Outcome train(int dev_rows) {
    config.data = {.path = write_rows(21, dev_rows), .readers = 2};
    config.model.scratch = {
        .vocabulary = 100, .layers = 2, .width = 16, .heads = 2, .inner_width = 16};
    NluTask task(config, target().site(world()), model);
    Outcome outcome = run_training(task, config.train, {});
    expect_same_on_all_ranks(std::format("{} {}", outcome.steps, outcome.best_epoch),
                             "the outcome");
    EXPECT_TRUE(std::filesystem::exists(model / "manifest.json"));
    return outcome;
  }

  // Three steps an epoch, the last of one row.
  RunConfig config{.train = {.epochs = 9, .batch_size = 10, .patience = 2}};
  std::filesystem::path model = shared_folder() / "model";
};

TEST_F(TrainingLoop, AllRanksStopEarlyAtTheSameStep) {
  config.train.learning_rate = 0;
  const Outcome outcome = train(2);  // Some ranks have no dev row of their own to judge by.
  EXPECT_EQ(outcome.reason, Outcome::Reason::kNoGain);
  EXPECT_EQ(outcome.best_epoch, 1);
  EXPECT_EQ(outcome.steps, 9);
}

TEST_F(TrainingLoop, WithoutDevTheLastEpochIsKept) {
  const Outcome outcome = train(0);
  EXPECT_EQ(outcome.reason, Outcome::Reason::kAllEpochs);
  EXPECT_EQ(outcome.best_epoch, 9);
}

TEST_F(TrainingLoop, StopsAtAGivenStepWithoutEvaluating) {
  config.train.stop_after_steps = 3;
  const Outcome outcome = train(5);
  EXPECT_EQ(outcome.steps, 3);
  EXPECT_FALSE(outcome.best_dev.has_value());
}

}  // namespace
}  // namespace modex
