// Copied experts and sharded state on several nodes, against one rank. These bodies are light
// enough for dozens of ranks.

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "data/service/nlu_store_writer.h"
#include "infer/nlu/predict.h"
#include "parallel/meter.h"
#include "run/nlu/forecast.h"
#include "support/ranks.h"
#include "support/small_model.h"
#include "train/nlu/task.h"

namespace modex::copies_test {
namespace {

using Options = SmallTrainer::Options;

/// Three nodes or fewer, of which the last may be smaller.
int ranks_per_node(int ranks) { return std::max(2, (ranks + 2) / 3); }

std::vector<int> nodes_of(int ranks) {
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = rank / ranks_per_node(ranks);
  return nodes;
}

/// Domain 3 has over half of the load.
Options skewed(NluSpec spec, int ranks) {
  spec.domains[3].words *= 6;
  Options options{.spec = std::move(spec), .dropout = 0.1, .nodes = nodes_of(ranks)};
  options.bucket_bytes = 20'000;
  return options;
}

Options on_one_rank(Options options) {
  options.nodes = {};
  options.on = {};
  return options;
}

std::vector<Example> batch_of(const NluSpec& spec, int step) {
  std::vector<Example> batch = random_examples(step, 32, {0, 1, 1, 2, 3, 3, 3, 3, 3, 3, 4});
  for (Example& example : batch) {
    if (!spec.out_of_domain_label) example.foreign_branches.clear();
    if (!spec.heads_per_domain) example.branch = 0;
  }
  return batch;
}

std::vector<double> losses_on_one_rank(const Options& options, int steps) {
  return world().channel().from_root("a test", [&] {
    SmallTrainer one(alone(), on_one_rank(options));
    std::vector<double> losses(steps);
    for (int step = 0; step < steps; ++step)
      losses[step] = one.step(batch_of(options.spec, step)).loss;
    return losses;
  });
}

void expect_losses(SmallTrainer& trainer, std::span<const double> expected, int first, int end) {
  for (int step = first; step < end; ++step) {
    EXPECT_NEAR(trainer.step(batch_of(trainer.model().spec(), step)).loss, expected[step],
                target().tolerance(1e-5, 1e-2) * expected[step])
        << "step " << step;
  }
}

class Copies : public testing::Test {
 protected:
  void SetUp() override {
    if (world().size() == 1) GTEST_SKIP() << "one rank has no copies";
  }
};

TEST_F(Copies, GradientsAndTwentyLossesMatchOneRankAndSoDoesARunResumedOnFewer) {
  const Options options = skewed(small_spec(), world().size());
  expect_match(SmallTrainer(world(), options).gradients(batch_of(options.spec, 0)),
               SmallTrainer(alone(), on_one_rank(options)).gradients(batch_of(options.spec, 0)));

  const std::vector<double> expected = losses_on_one_rank(options, 20);
  const CheckpointManager checkpoints(shared_folder());
  SmallTrainer trainer(world(), options);
  const Placement& placement = trainer.model().layout().placement();
  ASSERT_GT(placement.holders(3).size(), world().size() / 2);
  ASSERT_LT(placement.holders(0).size(), placement.holders(3).size());
  expect_losses(trainer, expected, 0, 10);
  CheckpointWriter writer(checkpoints, {}, world().channel());
  trainer.start_saving(writer, {.step = 10});
  expect_losses(trainer, expected, 10, 20);
  writer.finish();

  const int ranks = std::min(5, world().size() - 1);
  const auto fewer = world().split(world().rank() < ranks ? 0 : Communicator::kNoGroup);
  if (!fewer) return;
  SmallTrainer resumed(*fewer, skewed(small_spec(), ranks));
  const fs::path saved = checkpoints.checkpoint(10);
  load_units(resumed.model().registry(), saved);
  load_moments(resumed.stepper().optimizer().states_to_restore(), saved,
               CheckpointRecord::read(saved));
  expect_losses(resumed, expected, 10, 20);
}

TEST_F(Copies, EveryKindOfModelTrainsAndPredictsAsOnOneRank) {
  if (target().precision != at::kFloat) GTEST_SKIP() << "rounding to bf16 changes some choices";
  std::vector<Options> cases;
  for (const Architecture architecture :
       {Architecture::kDense, Architecture::kSue, Architecture::kMoe, Architecture::kIndividual,
        Architecture::kLowrank}) {
    cases.push_back(skewed(small_spec(architecture), world().size()));
  }
  cases.push_back(skewed(gated_spec(2), world().size()));
  // As in a minor update.
  cases.push_back(skewed(small_spec(), world().size()));
  cases.back().trainable = [](const Unit& unit) { return unit.branch == 3; };

  const std::vector<std::string> texts = {std::string(1 + world().rank(), 'a') + " b", "c de f"};
  const std::vector<std::string> domains = {"d3", format_text("d{}", world().rank() % 5)};
  for (const Options& options : cases) {
    SCOPED_TRACE(name_of(options.spec.architecture));
    SmallTrainer many(world(), options);
    const std::vector<Prediction> answers = predict(many.model(), texts, {}, domains);
    const std::vector<Prediction> expected =
        predict(SmallTrainer(alone(), on_one_rank(options)).model(), texts, {}, domains);
    for (size_t i = 0; i < texts.size(); ++i)
      EXPECT_NEAR(answers[i].intent_confidence, expected[i].intent_confidence, 1e-5);
    expect_losses(many, losses_on_one_rank(options, 2), 0, 2);
  }
}

std::string write_skewed_store() {
  const std::string path = shared_folder() / "rows.h5";
  if (world().channel().is_root()) {
    write_nlu_store(path, [&](const RowSink& sink) {
      for (int i = 0; i < 150; ++i) {
        sink(Split::kTrain, {std::string(1 + (i % 7), static_cast<char>('a' + (i % 26))) + " b c",
                             format_text("d{}", std::min(i % 9, 3)), "intent"});
      }
    });
  }
  world().channel().barrier("a test's store");
  return path;
}

/// What all ranks send in `steps` steps, and each one's state.
std::pair<std::vector<int64_t>, int64_t> count_a_run(const RunConfig& config, int steps) {
  Traffic traffic;
  const auto metered = meter(world().split(0), traffic, nodes_of(world().size()));
  DeviceContext context = target().context(*metered, config.parallel.replicas);
  context.nodes = nodes_of(world().size());
  NluCorpus corpus(config.data, metered->channel());
  NluTask task(config, corpus, context);
  Stepper stepper(task.registry(), task.layout(), config.train);
  for (int step = 0; step < steps; ++step) stepper.step(task, 1e-3);
  task.end_training();

  size_t state = 0;
  for (const Moments& moments : stepper.optimizer().states()) {
    const Unit& unit = *moments.unit;
    state += unit.values.nbytes() + unit.grads.nbytes() + moments.mean.nbytes() +
             moments.variance.nbytes() +
             (unit.rounded.is_same(unit.values) ? 0 : unit.rounded.nbytes());
  }
  std::vector<int64_t> sent = {traffic.exchanged_bytes, traffic.exchanged_bytes_between_nodes,
                               traffic.reduced_bytes, traffic.reduced_bytes_between_nodes};
  world().channel().sum(sent, "a test");
  return {sent, static_cast<int64_t>(state)};
}

TEST_F(Copies, PlanGivesWhatARunHoldsAndSendsWithinAndBetweenNodes) {
  constexpr int kSteps = 4;
  RunConfig config{
      .precision = target().precision == at::kFloat ? Precision::kFp32 : Precision::kBf16,
      .data = {.path = write_skewed_store()},
      .train = {.epochs = 2, .batch_size = 40}};
  config.model.ood_ratio = 1;
  config.model.scratch = {
      .vocabulary = 100, .layers = 4, .width = 16, .heads = 2, .inner_width = 16};
  for (const ParallelConfig& parallel :
       {ParallelConfig{}, {.replicas = 1}, {.replicas = 1, .exchange = ExchangeKind::kDispatch}}) {
    config.parallel = parallel;
    const Forecast plan =
        nlu_forecast(config, {world().size(), ranks_per_node(world().size())}, kSteps);
    const auto [sent, state] = count_a_run(config, kSteps);
    EXPECT_THAT(sent, testing::ElementsAre(
                          kSteps * plan.exchange.all, kSteps * plan.exchange.between_nodes,
                          kSteps * plan.reduction.all, kSteps * plan.reduction.between_nodes));
    EXPECT_EQ(state, plan.ranks[world().rank()].state_bytes);
    EXPECT_EQ(plan.reduction.between_nodes > 0, world().size() > 2);
  }
}

}  // namespace
}  // namespace modex::copies_test
