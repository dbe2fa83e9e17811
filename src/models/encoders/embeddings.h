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
  /// [tokens] int64: 1 in a pair's second sentence. Only for embeddings that tell the two apart.
  at::Tensor segments;
};

class Embeddings {
 public:
  static constexpr const char* kWords = "embeddings.words";
  static constexpr const char* kSegment = "embeddings.segment";

  /// With `second_segment`, they have two token types, and must be frozen.
  Embeddings(Unit& unit, const EncoderShape& shape, bool second_segment = false);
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
  /// The first token type alone, since an utterance is one segment, or else a row for each.
  const Parameter* segment_;
  LayerNorm norm_;
  const Parameter* relative_bias_;
};

}  // namespace modex
