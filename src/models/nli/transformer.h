#pragma once

#include <deque>

#include "models/encoders/expert_layer.h"
#include "models/nli/batch.h"
#include "models/nli/spec.h"

namespace modex {

/// A pretrained encoder whose upper layers have experts. Expert n is module n of every depth.
struct RoutedTransformer {
  RoutedTransformer(const PairTransformer& encoder, const RoutingConfig& routing,
                    UnitRegistry& units);
  RoutedTransformer(const RoutedTransformer&) = delete;
  RoutedTransformer& operator=(const RoutedTransformer&) = delete;
  ~RoutedTransformer() = default;

  const UnitRegistry* registry;
  Embeddings embeddings;
  Trunk trunk;
  std::deque<ExpertLayer> layers;
};

/// A batch on its way up, a layer at a time. Each pair is one sequence. All ranks make each call
/// together, even one that has no pairs.
class TransformerRun {
 public:
  /// Runs the trunk. The layers above it record their steps on `upper`.
  TransformerRun(const RoutedTransformer& transformer, PairBatch batch, const Tape& upper,
                 const OnGradients& on_gradients);

  /// What a policy reads: each sequence's mean state, in fp32.
  at::Tensor pooled(const Tape& tape) const;
  /// Before the first `advance`: each pair gives so many sequences in a row, with the same dropout.
  void copy(int copies);
  /// Takes each sequence through the next layer, and there through the expert of its action.
  void advance(std::span<const int32_t> actions);
  /// What the classifier reads, after the last layer.
  at::Tensor output() const;

  /// Takes the gradient of the trunk's output.
  void backward(const at::Tensor& grad) const { below_.backward(grad); }
  /// Call it before reading from the device, which would wait for other ranks with no deadline.
  void drain() const { transformer_->registry->layout().world().drain(); }

 private:
  const RoutedTransformer* transformer_;
  Tape below_;
  Tape upper_;
  PackingPtr packing_;
  at::Tensor states_;
  size_t depth_ = 0;
};

}  // namespace modex
