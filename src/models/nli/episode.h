#pragma once

#include <functional>
#include <optional>

#include "models/nli/network.h"

namespace modex {

/// A batch's way through a routing network: every decision, and the answers.
class Episode {
 public:
  struct Training {
    Exploration exploration;
    double dropout = 0;
    /// One over the examples of the global batch.
    double weight = 1;
    /// Is told of a transformer's shared layers.
    OnGradients on_gradients;
  };

  /// With a transformer, all ranks make each call together. Otherwise the batch must not be empty.
  /// Without `training`, every decision is greedy. With it, an autoencoder's gradients are added at
  /// once, as no reward changes them.
  Episode(const RoutingNetwork& network, PairBatch batch, std::optional<Training> training = {});

  const std::vector<int32_t>& clusters() const { return clusters_; }
  /// The module at each depth, or -1 where the example passed or had stopped.
  std::vector<int32_t> path(size_t example) const;
  /// How many paths each example took: one, or every agent's if a dispatcher learns from them all.
  int paths_tried() const { return paths_tried_; }
  /// On the path of its cluster.
  std::span<const float> logits(size_t example) const {
    return logits(example, paths_tried_ > 1 ? clusters_[example] : 0);
  }
  std::span<const float> logits(size_t example, int tried) const;
  /// As RoutingNetwork::actions_by_layer.
  std::span<Decisions> layers() { return layers_; }
  /// Empty without an autoencoder.
  const std::vector<float>& reconstruction_losses() const { return reconstruction_losses_; }

  /// Adds the gradients of the classification loss, given those of each example's logits on each
  /// path that it tried.
  void learn_to_classify(const std::vector<float>& logit_grads);
  /// Adds those of the decisions, after `learn_to_classify`, and once they have been given credit.
  void learn_to_decide(std::span<int64_t> table_sums);
  /// Last of all, adds those of a transformer's trunk, which both kinds of loss train.
  void learn_in_trunk() const;

 private:
  const Exploration* exploration() const { return trains_ ? &training_.exploration : nullptr; }
  std::span<const Decisions> depths() const { return std::span(layers_).last(traces_.size()); }
  void dispatch(PairBatch batch);
  /// `activations` is called only if the agents read them.
  std::vector<int32_t> next_modules(int depth, const std::function<at::Tensor()>& activations);
  std::vector<int32_t> fixed_modules(int depth) const;
  at::Tensor encode(PairBatch batch);
  at::Tensor run_upper_layers(TransformerRun& run);
  void relax(const ProjectionRun& words);

  const RoutingNetwork* network_;
  bool trains_;
  Training training_;
  int paths_tried_ = 1;
  Tape classifying_;
  std::optional<DispatcherRun> dispatcher_;
  std::optional<ProjectionRun> projection_;
  std::optional<LstmRun> lstm_;
  std::optional<TransformerRun> transformer_;
  /// That of the transformer's dispatcher.
  Tape dispatching_ = Tape::training(0);
  /// The gradient of its trunk's output so far.
  at::Tensor of_trunk_;
  std::vector<int32_t> clusters_;
  std::vector<Decisions> layers_;
  std::vector<Agents::Trace> traces_;
  std::vector<float> logits_;
  std::vector<float> reconstruction_losses_;
};

}  // namespace modex
