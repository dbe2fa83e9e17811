// Whole routing networks, on problems with planted answers.

#include <ATen/Parallel.h>
#include <gmock/gmock.h>

#include <set>

#include "core/memory.h"
#include "support/routing_trainer.h"
#include "train/nli/kmeans.h"
#include "train/nli/ward.h"

namespace modex::planted_test {
namespace {

class Planted : public testing::Test {
 protected:
  Planted() {
    at::set_num_threads(1);
    settings.routing.classifier_width = 32;
    settings.routing.clusters = 4;
    settings.routing.autoencoder.width = 16;
    settings.train.learning_rate = 3e-3;
    settings.train.weight_decay = 0;
    settings.train.clip_norm = 5;
  }

  Scores learn(const std::string& dispatcher, int steps, EncodedPair (*draw)(Random&)) {
    settings.routing.dispatcher = named<DispatcherKind>(dispatcher);
    RoutingTrainer trainer({alone.get()}, settings, vectors);
    if (trainer.model().spec().clusters_offline())
      trainer.fit_clusters(draw_pairs(300, draw, Random(9)));
    trainer.train(steps, draw);
    return trainer.score(draw);
  }

  std::unique_ptr<Communicator> alone = make_local_communicator();
  RoutingTrainer::Settings settings;
  Points vectors = random_vectors(23, 16, 1);
};

double accuracy(const Scores& scores) { return scores.metrics[0].value; }
double entropy(const Scores& scores) { return scores.metrics[1].value; }
int32_t below(Random& random, int bound) { return static_cast<int32_t>(random.below(bound)); }

TEST_F(Planted, GradientsMatchFiniteDifferences) {
  const std::vector<EncodedPair> pairs = random_pairs(9, 23, 1);
  settings.learns_vectors = true;
  settings.dropout = 0.3;
  settings.routing.table_rate = 0;  // So that every pass takes the same actions.
  settings.routing.autoencoder.width = 6;
  for (const std::string kind : {"lstm", "signature", "ae_seq"}) {
    settings.routing.encoder = kind == "lstm" ? SentenceEncoder::kLstm : SentenceEncoder::kCbow;
    settings.routing.dispatcher = named<DispatcherKind>(kind == "lstm" ? "none" : kind);
    settings.routing.pass = kind == "signature";
    const RoutingTrainer trainer({alone.get()}, settings, vectors);
    Reinforcement learner(trainer.model().network(), alone->channel(), settings.dropout);
    // All actions are random. The decision losses, whose targets would move, are of other units.
    const auto loss = [&] {
      const double classifying = learner.step(pairs, 9, 1);
      return classifying + (kind == "ae_seq" ? learner.measures()[1].value : 0);
    };
    for (const Unit& unit : trainer.model().registry().units()) {
      if (unit.name != "network" && unit.name != "vectors") continue;
      for (const Parameter& parameter : unit.parameters) {
        unit.grads.zero_();
        loss();
        const auto slope = parameter.grad.norm().item<double>();
        const at::Tensor nudge = parameter.grad.mul(1e-3 / std::max(slope, 1e-9));
        parameter.value.add_(nudge);
        const double above = loss();
        parameter.value.sub_(nudge, 2);
        EXPECT_NEAR((above - loss()) / 2e-3, slope, (0.03 * slope) + 2e-4)
            << kind << parameter.name;
        parameter.value.add_(nudge);
      }
    }
  }
}

// The label is the hypothesis's class, plus one if marker B comes before marker A.
EncodedPair ordered_markers(Random& random) {
  const auto filler = [&] { return 3 + below(random, 8); };
  EncodedPair pair{.premise = {filler(), filler(), filler(), filler()}};
  const int32_t a = below(random, 4);
  const int32_t b = (a + 1 + below(random, 3)) % 4;
  pair.premise[a] = 1;
  pair.premise[b] = 2;
  const int32_t content = below(random, 12);
  pair.hypothesis = {11 + content, filler()};
  pair.label = ((content / 4) + (a < b ? 0 : 1)) % 3;
  pair.signature = a < b ? "0" : "1";
  return pair;
}

TEST_F(Planted, ADispatcherSolvesWhatNoBagOfWordsCan) {
  EXPECT_LE(accuracy(learn("none", 2000, ordered_markers)), 0.55);
  EXPECT_GE(accuracy(learn("signature", 2000, ordered_markers)), 0.98);
  const Scores learned = learn("basic", 2000, ordered_markers);
  EXPECT_GE(accuracy(learned), 0.95);
  EXPECT_GE(entropy(learned), 0.6);
}

TEST_F(Planted, CreditFromAllPathsSolvesItToo) {
  settings.routing.learner = Learner::kAllPaths;
  for (const char* dispatcher : {"signature", "basic"}) {
    const Scores learned = learn(dispatcher, 1000, ordered_markers);
    EXPECT_GE(accuracy(learned), 0.98) << dispatcher;
    EXPECT_GE(entropy(learned), 0.6) << dispatcher;
  }
}

TEST_F(Planted, NoOrderLeaksToTheOtherDispatchers) {
  for (const char* dispatcher : {"kmeans", "agglomerative", "ae", "ae_attention", "ae_onehot"})
    EXPECT_NEAR(accuracy(learn(dispatcher, 600, ordered_markers)), 0.5, 0.05) << dispatcher;
}

// The label is the premise's topic, exclusive or the hypothesis's bit.
EncodedPair two_topics(Random& random) {
  const int32_t topic = below(random, 2);
  const int32_t bit = below(random, 2);
  EncodedPair pair{.hypothesis = {17 + (3 * bit) + below(random, 3)},
                   .label = topic == bit ? 0 : 1};
  for (int word = 0; word < 4; ++word) pair.premise.push_back(1 + (8 * topic) + below(random, 8));
  return pair;
}

TEST_F(Planted, TopicsLiftALinearClassifier) {
  for (int word = 1; word <= 16; ++word) vectors[word][word <= 8 ? 0 : 1] += 1;
  settings.routing.features = PairFeatures::kPlain;
  settings.routing.classifier_width = 0;
  EXPECT_LE(accuracy(learn("none", 1000, two_topics)), 0.78);
  for (const char* dispatcher : {"kmeans", "agglomerative"})
    EXPECT_GE(accuracy(learn(dispatcher, 1000, two_topics)), 0.98) << dispatcher;
  // About one seed in eight collapses to one cluster. Every other must solve it, and most of three.
  for (const char* dispatcher : {"ae", "ae_attention", "ae_onehot"}) {
    int solved = 0;
    for (settings.seed = 1; settings.seed <= 3 && solved < 2; ++settings.seed) {
      const Scores scores = learn(dispatcher, 1000, two_topics);
      solved += accuracy(scores) >= 0.98 ? 1 : 0;
      EXPECT_TRUE(accuracy(scores) >= 0.98 || entropy(scores) == 0) << dispatcher;
    }
    EXPECT_EQ(solved, 2) << dispatcher;
  }
}

TEST_F(Planted, BothOfflineMethodsRecoverBlobs) {
  Points points = random_vectors(200, 6, 2);
  for (size_t i = 0; i < points.size(); ++i) points[i][i % 5] += 10;
  for (const Points& means :
       {kmeans(points, 0, 5, Random(1), alone->channel()), ward_means(points, 5)}) {
    std::set<size_t> clusters;
    for (size_t i = 0; i < points.size(); ++i) {
      EXPECT_EQ(nearest(means, points[i]).index, nearest(means, points[i % 5]).index);
      EXPECT_LT(nearest(means, points[i]).squared_distance, 2);
      clusters.insert(nearest(means, points[i]).index);
    }
    EXPECT_EQ(clusters.size(), 5);
  }
}

EncodedPair on_a_ray(Random& random) { return {{1 + below(random, 3)}, {0}}; }

TEST_F(Planted, ABottleneckKeepsOneRay) {
  vectors = {3, {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}};
  settings.routing.dispatcher = DispatcherKind::kAe;
  settings.routing.autoencoder = {.alpha = 0, .width = 16, .bottleneck = 1, .linear = true};
  for (const int clusters : {1, 3}) {
    settings.routing.clusters = clusters;
    RoutingTrainer trainer({alone.get()}, settings, vectors);
    trainer.train(1500, on_a_ray);
    trainer.step(draw_pairs(3000, on_a_ray, Random(5)), 0);
    const double lost_energy = 3 * trainer.reinforcement().measures()[1].value;
    EXPECT_NEAR(lost_energy, clusters == 1 ? 2.0 / 3 : 0, 0.03);
    EXPECT_NEAR(entropy(trainer.score(on_a_ray)), std::log(clusters), 0.01);
  }
}

/// Merges the cheapest pair of all, again and again.
std::vector<float> ward_by_definition(Points means, size_t clusters) {
  std::vector<float> sizes(means.size(), 1);
  for (size_t left = sizes.size(); left > clusters; --left) {
    std::tuple<float, size_t, size_t> best{1e30F, 0, 0};
    for (size_t a = 0; a < sizes.size(); ++a) {
      for (size_t b = 0; sizes[a] > 0 && b < a; ++b) {
        const float distance = std::hypot(means[a][0] - means[b][0], means[a][1] - means[b][1]);
        if (sizes[b] > 0)
          best = std::min(best, {distance * distance / ((1 / sizes[a]) + (1 / sizes[b])), a, b});
      }
    }
    const auto [cost, a, b] = best;
    for (int i = 0; i < 2; ++i)
      means[a][i] = std::lerp(means[a][i], means[b][i], sizes[b] / (sizes[a] + sizes[b]));
    sizes[a] += std::exchange(sizes[b], 0);
  }
  std::vector<float> left;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] > 0) left.insert(left.end(), {means[i][0], means[i][1]});
  }
  return left;
}

TEST(Ward, MergesAsItsDefinitionDoes) {
  Points points = random_vectors(60, 2, 3);
  points.add(std::vector(points.values.begin(), points.values.begin() + 20));  // Ties.
  EXPECT_THAT(
      ward_means(points, 7).values,
      testing::UnorderedPointwise(testing::FloatNear(1e-5F), ward_by_definition(points, 7)));
  EXPECT_THAT(ward_means({2, {1, 2}}, 2).values, testing::ElementsAre(1, 2, 1, 2));
}

TEST(Ward, KeepsNoMatrixOfDistances) {
  const Points points = random_vectors(8000, 2, 4);
  const int64_t before = peak_resident_bytes();
  EXPECT_EQ(ward_means(points, 5).size(), 5);
  EXPECT_LT(peak_resident_bytes() - before, 16 << 20) << "half a matrix would be 128 MB";
}

}  // namespace
}  // namespace modex::planted_test
