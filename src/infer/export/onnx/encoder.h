#pragma once

#include <functional>

#include "infer/export/onnx/weights.h"
#include "models/encoders/shape.h"

namespace modex::onnx {

/// What models/encoders computes, as nodes over a padded batch: [texts, tokens, width].
class Encoder {
 public:
  using Network = std::function<Value(const Value& x)>;

  /// `ids` and `mask` are [texts, tokens], with any padding at the end.
  Encoder(const EncoderShape& shape, const NamedTensors& embeddings, const Value& ids,
          const Value& mask);

  const Value& embedded() const { return embedded_; }
  /// Layer `number`, with `network` as its feed-forward network.
  Value layer(const Weights& weights, int64_t number, const Value& x, const Network& network) const;
  /// Whole layers, from the first.
  Value layers(const Weights& weights, int64_t count) const;
  /// The maps PREFIX.up and PREFIX.down, of this inner width.
  Value feed_forward(const Weights& weights, const std::string& prefix, int64_t inner,
                     const Value& x) const;
  Value norm(const Weights& weights, const std::string& name, const Value& x) const {
    return weights.norm(name, x, shape_.width, shape_.norm_epsilon);
  }
  /// [texts, 1, width]: the mean of each text's tokens.
  Value pool(const Value& x) const;

 private:
  Value embed(const NamedTensors& embeddings, const Value& ids) const;
  Value attention(const Weights& weights, int64_t number, const Value& x) const;
  Value rotate(const Value& heads, double theta) const;

  EncoderShape shape_;
  Graph* graph_;
  Value real_;       // [texts, 1, tokens] fp32
  Value positions_;  // [tokens]
  Value distances_;  // [queries, keys]
  /// What every layer adds to its attention scores.
  Value bias_;
  Value embedded_;
};

}  // namespace modex::onnx
