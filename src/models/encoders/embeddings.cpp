#include "models/encoders/embeddings.h"

#include "core/error.h"
#include "kernels/positions.h"
#include "kernels/tensors.h"
#include "models/encoders/families.h"
#include "nn/dropout.h"

namespace modex {
namespace {

const Parameter* declare_if_used(Unit& unit, Family family, const std::string& name,
                                 std::vector<int64_t> sizes, Parameter::Start start) {
  return describe(family).has(name) ? &unit.declare(name, std::move(sizes), start) : nullptr;
}

}  // namespace

void TokenBatch::Builder::add(std::span<const int32_t> ids, uint64_t dropout_seed) {
  ids_.insert(ids_.end(), ids.begin(), ids.end());
  lengths_.push_back(std::ssize(ids));
  seeds_.push_back(dropout_seed);
}

TokenBatch TokenBatch::Builder::build(at::Device device) const {
  return {to_tensor(ids_, device), pack(lengths_, seeds_, device)};
}

Embeddings::Embeddings(Unit& unit, const EncoderShape& shape, bool second_segment)
    : shape_(shape),
      words_(&unit.declare(kWords, {shape.vocabulary, shape.width}, Parameter::Start::kNormal)),
      positions_(declare_if_used(unit, shape.family, "embeddings.positions",
                                 {shape.positions, shape.width}, Parameter::Start::kNormal)),
      segment_(declare_if_used(
          unit, shape.family, kSegment,
          second_segment ? std::vector<int64_t>{2, shape.width} : std::vector{shape.width},
          Parameter::Start::kZeros)),
      norm_(unit, "embeddings.norm", shape.width, shape.norm_epsilon,
            describe(shape.family).biases),
      relative_bias_(declare_if_used(unit, shape.family, "embeddings.relative_bias",
                                     {kernels::RelativeBias::kBuckets, shape.heads},
                                     Parameter::Start::kZeros)) {}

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
  const at::Tensor sum = words_->rows(batch.ids);
  if (segment_ != nullptr)
    sum.add_(segment_->shape.size() > 1 ? segment_->rows(batch.segments) : segment_->value);
  if (positions_ != nullptr) sum.add_(usable(positions_->value).index_select(0, positions));
  // Frozen embeddings still drop out, but nothing before this point needs a gradient.
  const Tape own = tape.if_needed(learns());
  own.record([this, ids = batch.ids, positions, usable](const at::Tensor& grad) {
    words_->grad.index_add_(0, ids, grad);
    if (positions_ != nullptr) usable(positions_->grad).index_add_(0, positions, grad);
    if (segment_ != nullptr) segment_->grad.add_(grad.sum(0));
    return at::Tensor();
  });
  return dropout(own, norm_(own, sum), batch.packing, "embeddings", precision);
}

}  // namespace modex
