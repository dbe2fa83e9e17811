#pragma once

#include <optional>

#include "models/nli/agents.h"
#include "models/nli/dispatcher.h"
#include "models/nli/projection.h"

namespace modex {

/// A routing network's weights. Every baseline and dispatcher is a setting of this one model, and
/// all its units are replicated.
class RoutingNetwork {
 public:
  /// Declares the units. `spec` must outlive it.
  RoutingNetwork(const NliSpec& spec, UnitRegistry& registry);

  RoutingNetwork(const RoutingNetwork&) = delete;
  RoutingNetwork& operator=(const RoutingNetwork&) = delete;
  ~RoutingNetwork() = default;

  /// `first_vectors` is [words, width].
  void initialize(uint64_t seed, const at::Tensor& first_vectors) const;

  const NliSpec& spec() const { return *spec_; }
  at::Device device() const { return vectors->value.device(); }
  /// The number of actions of each decision layer, the dispatcher's first if it learns.
  std::vector<int> actions_by_layer() const;
  /// What k-means and Ward's method cluster.
  at::Tensor premise_sums(PairBatch batch) const;
  /// For a dispatcher that does not learn, or none.
  std::vector<int32_t> fixed_clusters(PairBatch batch) const;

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
