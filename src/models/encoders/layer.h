#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/encoders/embeddings.h"
#include "nn/attention.h"
#include "nn/linear.h"
#include "nn/norm.h"
#include "nn/packing.h"

namespace modex {

/// A layer's two-map network. Its tensors have the same names in whichever unit they live.
struct FeedForward {
  FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape);
  /// A narrow one, whose output is added to a whole one's. It starts by adding nothing.
  FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape, int64_t rank);
  /// The output is added to `sum`, if there is one.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const at::Tensor& sum = {}) const;

  Linear up;
  Linear down;
};

/// Whether a tensor is of a narrow network, which no pretrained encoder has.
bool is_delta(const std::string& tensor);

/// A transformer layer without its feed-forward network, which may be shared or a domain's expert.
class Layer {
 public:
  /// The next `rows` rows, which are whole sequences, go through `layer`.
  struct Group {
    const Layer* layer;
    int64_t rows = 0;
  };

  /// A layer of the encoder that begins with `embeddings`.
  Layer(Unit& unit, int64_t layer, const Embeddings& embeddings);

  /// [tokens, width] to [tokens, width]. If nothing before x learns, x gets no gradient.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                        const Block& network, bool x_learns = true) const {
    return run(tape, x, packing, {{this, x.size(0)}}, network, x_learns);
  }
  /// The same through one or more layers of the same depth, side by side.
  static at::Tensor run(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                        const std::vector<Group>& groups, const Block& network, bool x_learns);

 private:
  Layer(Unit& unit, int64_t layer, const EncoderShape& shape, const Parameter* relative_bias);

  std::string name_;
  int64_t heads_;
  bool pre_norm_;
  const Parameter* relative_bias_;
  AttentionPositions positions_;
  Linear qkv_;
  Linear attention_output_;
  /// With pre-norm the first layer has none, as the embeddings end in a norm.
  std::optional<LayerNorm> attention_norm_;
  std::optional<LayerNorm> output_norm_;
  /// With pre-norm, the last layer ends in one.
  std::optional<LayerNorm> final_norm_;
};

}  // namespace modex
