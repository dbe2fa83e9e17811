#pragma once

#include <span>
#include <vector>

#include "models/encoders/shape.h"
#include "nn/norm.h"
#include "nn/packing.h"

namespace modex {

/// Token sequences, end to end.
struct TokenBatch {
  class Builder {
   public:
    void add(std::span<const int32_t> ids, uint64_t dropout_seed = 0);
    TokenBatch build(at::Device device) const;

   private:
    std::vector<int64_t> ids_;
    std::vector<int64_t> lengths_;
    std::vector<uint64_t> seeds_;
  };

  at::Tensor ids;  // [tokens] int64
  PackingPtr packing;
};

class Embeddings {
 public:
  static constexpr const char* kWords = "embeddings.words";

  Embeddings(Unit& unit, const EncoderShape& shape);
  /// [tokens, width].
  at::Tensor operator()(const Tape& tape, const TokenBatch& batch, at::ScalarType precision) const;
  bool learns() const { return words_->grad.defined(); }
  const EncoderShape& shape() const { return shape_; }
  /// What all layers add to their attention scores, or null. As part of a pretrained encoder's
  /// embeddings, it never learns.
  const Parameter* relative_bias() const { return relative_bias_; }

 private:
  EncoderShape shape_;
  const Parameter* words_;
  // These two are null in a family that has none.
  const Parameter* positions_;
  /// Only the first token type, since an utterance is one segment.
  const Parameter* segment_;
  LayerNorm norm_;
  const Parameter* relative_bias_;
};

}  // namespace modex
