#include "support/routing_trainer.h"

#include <ATen/ops/scalar_tensor.h>

#include <cmath>
#include <numbers>

#include "kernels/tensors.h"
#include "train/nli/batches.h"
#include "train/nli/kmeans.h"
#include "train/nli/task.h"
#include "train/nli/ward.h"

namespace modex {
namespace {

NliDescription describe(const RoutingTrainer::Settings& settings, const Points& vectors) {
  const auto words = static_cast<int64_t>(vectors.size());
  NliDescription description{{settings.routing, words, words, settings.learns_vectors, {"0", "1"}}};
  description.spec.routing.width = static_cast<int>(vectors.width);
  if (settings.encoder) {
    description.spec.transformer =
        PairTransformer{.shape = *settings.encoder, .second_segment = true};
    description.spec.routing.width = static_cast<int>(settings.encoder->width);
    description.tokenizer = {TokenizerSpec::Kind::kWordPiece, "[UNK]\n[CLS]\n[SEP]\n"};
  }
  description.spec.resolve();
  return description;
}

}  // namespace

Points random_vectors(int words, int width, uint64_t seed) {
  Random random(seed);
  Points vectors{width};
  for (int i = 0; i < words * width; ++i) {
    const double radius = std::sqrt(-2 * std::log1p(-random.uniform()));
    vectors.values.push_back(
        static_cast<float>(radius * std::cos(2 * std::numbers::pi * random.uniform()) / 4));
  }
  return vectors;
}

std::vector<EncodedPair> draw_pairs(int count, const std::function<EncodedPair(Random&)>& draw,
                                    Random random) {
  std::vector<EncodedPair> pairs;
  pairs.reserve(count);
  for (int i = 0; i < count; ++i) pairs.emplace_back(draw(random)).key = random.fork("key").next();
  return pairs;
}

std::vector<EncodedPair> random_pairs(int count, int words, uint64_t seed) {
  const auto draw = [&](Random& random) {
    EncodedPair pair{.label = static_cast<int32_t>(random.below(3)),
                     .signature = std::to_string(random.below(2))};
    for (std::vector<int32_t>* sentence : {&pair.premise, &pair.hypothesis}) {
      sentence->resize(1 + random.below(6));
      for (int32_t& word : *sentence) word = static_cast<int32_t>(random.below(words));
    }
    return pair;
  };
  return draw_pairs(count, draw, Random(seed));
}

RoutingTrainer::RoutingTrainer(const DeviceContext& context, const Settings& settings,
                               const Points& vectors)
    : settings_(settings),
      model_(describe(settings, vectors), context, all_units),
      reinforcement_(model_.network(), context.world->channel(), settings.dropout),
      stepper_(model_.registry(), model_.layout(), settings.train) {
  for (const Unit& unit : model_.registry().units()) {
    if (settings.encoder && unit.role != Unit::Role::kHead) unit.initialize(settings.seed);
  }
  model_.network().initialize(settings.seed,
                              to_tensor(vectors.values, at::kCPU).view({-1, vectors.width}));
}

void RoutingTrainer::fit_clusters(PairBatch pairs) {
  const RoutingConfig& config = model_.spec().routing;
  const Points sums{config.width, floats_on_host(model_.network().premise_sums(pairs))};
  const Points centroids =
      config.dispatcher == DispatcherKind::kKmeans
          ? kmeans(sums, 0, config.clusters, Random(1), make_local_communicator()->channel())
          : ward_means(sums, config.clusters);
  model_.network().centroids->value.copy_(
      to_tensor(centroids.values, at::kCPU).view({-1, config.width}));
}

double RoutingTrainer::step(PairBatch batch, double epsilon) {
  Communicator& world = model_.layout().world();
  const size_t first = part_start(batch.size(), world.rank(), world.size());
  const size_t end = part_start(batch.size(), world.rank() + 1, world.size());
  const double loss = reinforcement_.step(batch.subspan(first, end - first), std::ssize(batch),
                                          epsilon, reduce_from_trunk(stepper_.reducer()));
  const Contribution own{
      at::scalar_tensor(loss, at::device(model_.network().device()).dtype(at::kDouble))};
  return stepper_.read(stepper_.finish(own, settings_.train.learning_rate)).loss;
}

void RoutingTrainer::train(int steps, const std::function<EncodedPair(Random&)>& draw) {
  for (int i = 0; i < steps; ++i)
    step(draw_pairs(64, draw, Random(settings_.seed).fork(i)),
         epsilon_at(settings_.routing, i, steps));
}

Scores RoutingTrainer::score(const std::function<EncodedPair(Random&)>& draw) const {
  const std::vector<EncodedPair> pairs = draw_pairs(2000, draw, Random(0).fork("test"));
  const Episode episode(model_.network(), pairs);
  NliTally tally;
  for (size_t i = 0; i < pairs.size(); ++i)
    tally.add({episode.clusters()[i], episode.path(i), "", pairs[i].label,
               first_best(episode.logits(i))});
  return tally.scores();
}

std::vector<float> RoutingTrainer::weights() const {
  std::vector<float> all;
  for (const Unit& unit : model_.registry().units())
    std::ranges::copy(floats_on_host(unit.values), std::back_inserter(all));
  return all;
}

}  // namespace modex
