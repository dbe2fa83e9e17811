// Any number of ranks, on any device, train the routing network that one CPU does.

#include "support/ranks.h"
#include "support/routing_trainer.h"
#include "support/target.h"
#include "train/nli/batches.h"
#include "train/nli/kmeans.h"

namespace modex::routing_ranks_test {
namespace {

constexpr int kWords = 20;

RoutingTrainer::Settings small(const std::string& dispatcher, const std::string& learner) {
  RoutingTrainer::Settings settings;
  RoutingConfig& routing = settings.routing;
  routing.dispatcher = named<DispatcherKind>(dispatcher);
  routing.learner = named<Learner>(learner);
  routing.classifier_width = 8;
  routing.clusters = 3;
  routing.balance = 2;
  routing.autoencoder = {.width = 6, .bottleneck = 2};
  // Adam would magnify the rounding of gradients that are nearly zero.
  settings.train.optimizer = OptimizerKind::kSgd;
  settings.train.learning_rate = 0.1;
  settings.learns_vectors = true;
  settings.dropout = 0.2;
  return settings;
}

void expect_as_on_one_rank(const RoutingTrainer::Settings& settings, int steps) {
  SCOPED_TRACE(name_of(settings.routing.dispatcher) + " " + name_of(settings.routing.learner));
  const Points vectors = random_vectors(kWords, 6, 1);
  RoutingTrainer one({&alone()}, settings, vectors);
  RoutingTrainer many(target().context(world()), settings, vectors);
  for (RoutingTrainer* trainer : {&one, &many}) {
    if (one.model().spec().clusters_offline()) trainer->fit_clusters(random_pairs(30, kWords, 99));
  }
  for (int step = 0; step < steps; ++step) {
    // Parts are uneven, and now and then all ranks but one have none.
    const std::vector<EncodedPair> batch = random_pairs(step % 5 == 4 ? 1 : 11, kWords, step);
    EXPECT_NEAR(many.step(batch, 0.3), one.step(batch, 0.3), 1e-5);
    EXPECT_EQ(many.reinforcement().action_counts(), one.reinforcement().action_counts());
    EXPECT_EQ(many.reinforcement().state()["popularity"],
              one.reinforcement().state()["popularity"]);
    expect_same_on_all_ranks(wire::encode(many.weights()), "the weights");
  }
  EXPECT_THAT(many.weights(), testing::Pointwise(testing::FloatNear(1e-5F), one.weights()));
}

TEST(RoutingRanks, EveryLearnerTakesTheSameSteps) {
  if (target().precision != at::kFloat) GTEST_SKIP() << "routing networks are in fp32";
  const std::vector<std::string> dispatchers = {"ae_seq",    "ae_onehot", "ae",    "ae_attention",
                                                "signature", "kmeans",    "basic", "basic"};
  for (size_t i = 0; const std::string& learner : all_names<Learner>())
    expect_as_on_one_rank(small(dispatchers.at(i++), learner), 20);
}

TEST(RoutingRanks, SoDoTheOtherLayouts) {
  if (target().precision != at::kFloat) GTEST_SKIP() << "routing networks are in fp32";
  RoutingTrainer::Settings settings = small("none", "gumbel");
  settings.routing.encoder = SentenceEncoder::kLstm;
  expect_as_on_one_rank(settings, 5);
  settings.routing.encoder = SentenceEncoder::kCbow;
  settings.routing.policy = PolicyKind::kSingle;
  settings.routing.layout = ModuleLayout::kRecursive;
  settings.routing.gumbel_estimator = GumbelEstimator::kStraightThrough;
  settings.routing.features = PairFeatures::kDistance;
  expect_as_on_one_rank(settings, 5);
}

void expect_transformer_as_on_one_rank(RoutingTrainer::Settings settings, int replicas) {
  SCOPED_TRACE(name_of(settings.routing.dispatcher) + " " + name_of(settings.routing.learner));
  settings.encoder = EncoderShape{.vocabulary = kWords,
                                  .width = 32,
                                  .layers = 4,
                                  .heads = 2,
                                  .inner_width = 64,
                                  .positions = 12};
  settings.routing.depth = 2;
  settings.routing.modules = 4;
  const Points vectors = random_vectors(kWords, 1, 1);
  RoutingTrainer one({&alone()}, settings, vectors);
  DeviceContext context = target().context(world(), replicas);
  context.copies = 1;
  RoutingTrainer many(context, settings, vectors);
  for (int step = 0; step < 20; ++step) {
    const std::vector<EncodedPair> batch = random_pairs(step % 5 == 4 ? 1 : 11, kWords, step);
    EXPECT_NEAR(many.step(batch, 0.3), one.step(batch, 0.3), target().tolerance(1e-5, 2e-2));
  }
  int64_t experts_held = 0;
  for (const Unit& unit : many.model().registry().units()) {
    if (!unit.held()) continue;
    experts_held += unit.expert() ? 1 : 0;
    const at::Tensor expected = one.model().registry().units()[unit.index].values;
    EXPECT_TRUE(unit.values.cpu().allclose(expected, 0, target().tolerance(1e-5, 1e-2)))
        << unit.name;
  }
  world().channel().sum({&experts_held, 1}, "the experts");
  EXPECT_EQ(experts_held, 4 * replicas);
}

TEST(RoutingRanks, ATransformersShardedExpertsTakeTheSameSteps) {
  for (const int replicas : {1, 2}) {
    if (world().size() % replicas != 0) continue;
    expect_transformer_as_on_one_rank(small("signature", "all_paths"), replicas);
    expect_transformer_as_on_one_rank(small("basic", "all_paths"), replicas);
    // In bf16, rounding would soon flip a decision.
    if (target().precision != at::kFloat) continue;
    RoutingTrainer::Settings settings = small("basic", "advantage");
    expect_transformer_as_on_one_rank(settings, replicas);
    settings.routing.storage = PolicyStorage::kNetwork;
    expect_transformer_as_on_one_rank(settings, replicas);
  }
}

TEST(RoutingRanks, KMeansFindsTheSameCentroids) {
  if (!target().device.is_cpu()) GTEST_SKIP() << "it runs on the host";
  for (const int count : {2, 101}) {
    const Points all = random_vectors(count, 4, 1);
    const size_t first = part_start(count, world().rank(), world().size());
    Points own{all.width};
    for (size_t i = first; i < part_start(count, world().rank() + 1, world().size()); ++i)
      own.add(all[i]);
    EXPECT_EQ(kmeans(own, static_cast<int64_t>(first), 3, Random(1), world().channel()).values,
              kmeans(all, 0, 3, Random(1), alone().channel()).values);
  }
}

}  // namespace
}  // namespace modex::routing_ranks_test
