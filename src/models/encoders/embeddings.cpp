#include "models/encoders/embeddings.h"

#include "core/error.h"
#include "kernels/tensors.h"
#include "nn/dropout.h"

namespace modex {

void TokenBatch::Builder::add(std::span<const int32_t> ids, uint64_t dropout_seed) {
  ids_.insert(ids_.end(), ids.begin(), ids.end());
  lengths_.push_back(std::ssize(ids));
  seeds_.push_back(dropout_seed);
}

TokenBatch TokenBatch::Builder::build(at::Device device) const {
  return {to_tensor(ids_, device), pack(lengths_, seeds_, device)};
}

Embeddings::Embeddings(Unit& unit, const EncoderShape& shape)
    : shape_(shape),
      words_(&unit.declare("embeddings.words", {shape.vocabulary, shape.width},
                           Parameter::Start::kNormal)),
      positions_(&unit.declare("embeddings.positions", {shape.positions, shape.width},
                               Parameter::Start::kNormal)),
      segment_(&unit.declare("embeddings.segment", {shape.width}, Parameter::Start::kZeros)),
      norm_(unit, "embeddings.norm", shape.width, shape.norm_epsilon) {}

at::Tensor Embeddings::operator()(const Tape& tape, const TokenBatch& batch,
                                  at::ScalarType precision) const {
  if (batch.packing->longest() > shape_.longest_sequence()) {
    throw Error("a sequence has {} pieces, but the encoder takes at most {}",
                batch.packing->longest(), shape_.longest_sequence());
  }
  const at::Tensor& positions = batch.packing->position;
  const auto usable = [first = shape_.first_position](const at::Tensor& table) {
    return table.slice(0, first);
  };
  const at::Tensor sum = words_->value.index_select(0, batch.ids)
                             .add_(segment_->value)
                             .add_(usable(positions_->value).index_select(0, positions));
  // Frozen embeddings still drop out, but nothing before this point needs a gradient.
  const Tape own = tape.if_needed(learns());
  own.record([this, ids = batch.ids, positions, usable](const at::Tensor& grad) {
    words_->grad.index_add_(0, ids, grad);
    usable(positions_->grad).index_add_(0, positions, grad);
    segment_->grad.add_(grad.sum(0));
    return at::Tensor();
  });
  return dropout(own, norm_(own, sum), batch.packing, "embeddings", precision);
}

}  // namespace modex
