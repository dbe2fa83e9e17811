#include "models/encoders/expert_layer.h"

#include "core/format.h"

namespace modex {
namespace {

at::Tensor sum_of(const Tape& tape, const at::Tensor& x, const Block& deltas,
                  const FeedForward& shared) {
  const Tape first = tape.fork();
  const Tape second = tape.fork();
  tape.record_adding([first, second](const at::Tensor& grad, const at::Tensor& sum) {
    return second.backward(grad, first.backward(grad, sum));
  });
  return shared(second, x, deltas(first, x));
}

}  // namespace

ExpertLayer::ExpertLayer(UnitRegistry& registry, const Embeddings& embeddings, int64_t layer,
                         int64_t rank)
    : shape_(&embeddings.shape()),
      number_(layer),
      rank_(rank),
      unit_(&registry.add({.name = format_text("layer.{}", layer)})) {
  if (layer == shape_->layers) {
    adapter_norm_.emplace(*unit_, unit_->name + ".delta.norm", shape_->width, shape_->norm_epsilon);
    return;
  }
  layer_.emplace(*unit_, layer, embeddings);
  if (rank > 0) shared_.emplace(*unit_, layer, *shape_);
}

void ExpertLayer::add_expert(Unit& unit) {
  experts_.push_back(rank_ > 0 ? FeedForward(unit, number_, *shape_, rank_)
                               : FeedForward(unit, number_, *shape_));
}

at::Tensor ExpertLayer::operator()(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                                   const Router& router, bool x_learns,
                                   const OnGradients& on_gradients) const {
  const auto experts = [&](const Tape& inner, const at::Tensor& rows) {
    return router(inner, rows, experts_);
  };
  const auto networks = [&](const Tape& inner, const at::Tensor& rows) {
    return shared_ ? sum_of(inner, rows, experts, *shared_) : experts(inner, rows);
  };
  report_gradients(tape, unit_, on_gradients);
  if (adapter_norm_)
    return residual_norm(tape, x, networks, packing, "adapter", {{&*adapter_norm_, x.size(0)}});
  return layer_ ? (*layer_)(tape, x, packing, networks, x_learns) : x;
}

}  // namespace modex
