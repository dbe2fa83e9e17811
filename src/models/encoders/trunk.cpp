#include "models/encoders/trunk.h"

#include <algorithm>

#include "models/encoders/families.h"

namespace modex {

void report_gradients(const Tape& tape, const Unit* unit, const OnGradients& on_gradients) {
  if (!on_gradients) return;
  tape.record([unit, on_gradients](const at::Tensor& grad) {
    on_gradients(*unit);
    return grad;
  });
}

Trunk::Trunk(UnitRegistry& registry, const Embeddings& embeddings, const EncoderShape& shape,
             int64_t layers, const std::string& prefix, bool trainable)
    : registry_(&registry), embeddings_(&embeddings) {
  for (int64_t layer = 0; layer < layers; ++layer) {
    Unit& unit = registry.add({.name = prefix + std::to_string(layer), .trainable = trainable});
    levels_.push_back({&unit, Layer(unit, layer, embeddings), FeedForward(unit, layer, shape)});
  }
}

at::Tensor Trunk::operator()(const Tape& tape, const TokenBatch& batch,
                             const OnGradients& on_gradients, const OnLayer& on_layer) const {
  at::Tensor states = (*embeddings_)(tape, batch, registry_->precision());
  int64_t done = 0;
  for (const Level& level : levels_) {
    if (on_layer) on_layer(done, states);
    report_gradients(tape, level.unit, on_gradients);
    states = level.layer(
        tape, states, batch.packing,
        [&](const Tape& inner, const at::Tensor& x) { return level.network(inner, x); },
        done++ > 0 || embeddings_->learns());
  }
  if (on_layer) on_layer(done, states);
  return states;
}

at::Tensor Trunk::readable(const Tape& tape, const at::Tensor& states) const {
  const EncoderShape& shape = embeddings_->shape();
  return describe(shape.family).pre_norm ? standardize(tape, states, shape.norm_epsilon) : states;
}

bool Trunk::learns() const {
  return embeddings_->learns() ||
         std::ranges::any_of(levels_, [](const Level& level) { return level.unit->trainable; });
}

}  // namespace modex
