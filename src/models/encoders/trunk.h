#pragma once

#include <deque>
#include <functional>
#include <string>

#include "models/encoders/embeddings.h"
#include "models/encoders/layer.h"

namespace modex {

/// Called in the backward pass once a unit, and the replicated ones after it, have their gradients.
using OnGradients = std::function<void(const Unit&)>;
/// Makes the backward pass call `on_gradients`, if there is one, when it comes back to this point.
void report_gradients(const Tape& tape, const Unit* unit, const OnGradients& on_gradients);

/// Embeddings, then whole layers that every rank holds.
class Trunk {
 public:
  /// Sees the embeddings' output as layer 0, and then each layer's.
  using OnLayer = std::function<void(int64_t layer, const at::Tensor& states)>;

  /// `embeddings` must outlive it. The layers' units are named `prefix` and their number.
  Trunk(UnitRegistry& registry, const Embeddings& embeddings, const EncoderShape& shape,
        int64_t layers, const std::string& prefix, bool trainable);

  /// [tokens, width].
  at::Tensor operator()(const Tape& tape, const TokenBatch& batch,
                        const OnGradients& on_gradients = {}, const OnLayer& on_layer = {}) const;
  /// Its output as a router should read it. Between pre-norm layers a few numbers grow to
  /// thousands, so there each token's are standardized.
  at::Tensor readable(const Tape& tape, const at::Tensor& states) const;
  /// If not, nothing needs the gradient of its output.
  bool learns() const;

 private:
  struct Level {
    const Unit* unit;
    Layer layer;
    FeedForward network;
  };

  const UnitRegistry* registry_;
  const Embeddings* embeddings_;
  std::deque<Level> levels_;
};

}  // namespace modex
