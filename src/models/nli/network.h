#pragma once

#include <optional>

#include "models/nli/agents.h"
#include "models/nli/dispatcher.h"
#include "models/nli/projection.h"
#include "models/nli/transformer.h"

namespace modex {

/// A routing network's weights. Every baseline and dispatcher is a setting of this one model. All
/// its units are replicated, but a transformer's experts.
class RoutingNetwork {
 public:
  /// Declares the units. `spec` must outlive it.
  RoutingNetwork(const NliSpec& spec, UnitRegistry& registry);

  RoutingNetwork(const RoutingNetwork&) = delete;
  RoutingNetwork& operator=(const RoutingNetwork&) = delete;
  ~RoutingNetwork() = default;

  /// `first_vectors` is [words, width]. A transformer takes none, and its own weights stay as they
  /// are.
  void initialize(uint64_t seed, const at::Tensor& first_vectors) const;

  const NliSpec& spec() const { return *spec_; }
  at::Device device() const { return classifier_.output.weight->value.device(); }
  /// The number of actions of each decision layer, the dispatcher's first if it learns.
  std::vector<int> actions_by_layer() const;
  /// What k-means and Ward's method cluster.
  at::Tensor premise_sums(PairBatch batch) const;
  /// For a dispatcher that does not learn, or none.
  std::vector<int32_t> fixed_clusters(PairBatch batch) const;

  /// In place of the vectors and the projection. It is the first to declare its units.
  std::optional<RoutedTransformer> transformer;
  /// A transformer's dispatcher, which reads the trunk's output.
  std::optional<Perceptron> trunk_dispatcher;
  const Parameter* vectors = nullptr;
  /// The first vectors, for the dispatcher: a cluster must not drift as the words are learned.
  const Parameter* fixed_vectors = nullptr;
  const Parameter* centroids = nullptr;
  std::optional<Dispatcher> dispatcher;
  std::optional<Agents> agents;
  /// In place of the projection, which then has no depth.
  std::optional<Lstm> lstm;

  const Projection& projection() const { return projection_; }
  const Perceptron& classifier() const { return classifier_; }

 private:
  const NliSpec* spec_;
  Bounds bounds_;
  UnitBuilder body_;
  Projection projection_;
  Perceptron classifier_;
};

}  // namespace modex
