#include "infer/export/onnx/encoder.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/pow.h>

#include <cmath>
#include <numbers>

#include "core/format.h"
#include "kernels/positions.h"
#include "kernels/tensors.h"
#include "models/encoders/embeddings.h"
#include "models/encoders/families.h"

namespace modex::onnx {
namespace {

// In the form that runtimes fuse.
Value exact_gelu(const Value& x) {
  return x * (op("Erf", {x / x.graph->number(std::numbers::sqrt2)}) + 1) * 0.5;
}

/// [heads, queries, keys]
Value relative_bias(const at::Tensor& table, const Value& distances, int64_t longest) {
  Integers buckets;
  for (int64_t distance = -longest; distance <= longest; ++distance)
    buckets.push_back(kernels::RelativeBias::bucket(static_cast<int32_t>(distance)));
  Graph& graph = *distances.graph;
  const Value by_distance = graph.constant(table.index_select(0, to_tensor(buckets, at::kCPU)).t());
  return op("Gather", {by_distance, distances + graph.integer(longest)}, {{"axis", 1}});
}

}  // namespace

Encoder::Encoder(const EncoderShape& shape, const NamedTensors& embeddings, const Value& ids,
                 const Value& mask)
    : shape_(shape),
      graph_(ids.graph),
      real_(unsqueeze(cast(mask, Type::kFloat), 1)),
      positions_(
          op("Range", {graph_->integer(0), select(op("Shape", {ids}), 0, 1), graph_->integer(1)})),
      distances_(positions_ - unsqueeze(positions_, 1)),
      bias_(unsqueeze((1 - real_) * kNever, 1)),
      embedded_(embed(embeddings, ids)) {
  if (const auto table = embeddings.find("embeddings.relative_bias"); table != embeddings.end())
    bias_ = bias_ + relative_bias(table->second, distances_, shape.longest_sequence());
}

Value Encoder::embed(const NamedTensors& embeddings, const Value& ids) const {
  Value x = op("Gather", {graph_->constant(embeddings.at(Embeddings::kWords)), ids});
  if (const auto segment = embeddings.find("embeddings.segment"); segment != embeddings.end())
    x = x + graph_->constant(segment->second);
  if (const auto table = embeddings.find("embeddings.positions"); table != embeddings.end())
    x = x +
        op("Gather", {graph_->constant(table->second.slice(0, shape_.first_position)), positions_});
  WeightSets own(*graph_, {embeddings});
  return norm(Weights(own), "embeddings.norm", x);
}

Value Encoder::rotate(const Value& heads, double theta) const {
  const int64_t half = shape_.width / shape_.heads / 2;
  const at::Tensor frequencies =
      at::pow(theta, at::arange(half, at::kFloat).div(half)).reciprocal();
  const Value angles = unsqueeze(cast(positions_, Type::kFloat), 1) * graph_->constant(frequencies);
  const Value cosines = op("Cos", {angles});
  const Value sines = op("Sin", {angles});
  const Value first = slice(heads, -1, 0, half);
  const Value second = slice(heads, -1, half, 2 * half);
  return op("Concat", {(first * cosines) - (second * sines), (second * cosines) + (first * sines)},
            {{"axis", -1}});
}

Value Encoder::attention(const Weights& weights, int64_t number, const Value& x) const {
  const std::string name = format_text("layer.{}", number);
  const int64_t size = shape_.width / shape_.heads;
  const Value qkv = transpose(
      reshape(weights.linear(name + ".qkv", x), {0, 0, 3, shape_.heads, size}), {2, 0, 3, 1, 4});
  Value queries = select(qkv, 0, 0);
  Value keys = select(qkv, 0, 1);
  Value bias = bias_;
  if (const RotaryLayers& rotary = shape_.rotary; rotary.global_every > 0) {
    const double theta = rotary.is_global(number) ? rotary.global_theta : rotary.local_theta;
    queries = rotate(queries, theta);
    keys = rotate(keys, theta);
    if (!rotary.is_global(number) && rotary.window > 0) {
      const Value far = op("Greater", {op("Abs", {distances_}), graph_->integer(rotary.window)});
      bias = bias + (cast(far, Type::kFloat) * kNever);
    }
  }
  const Value scores =
      op("MatMul", {queries, transpose(keys, {0, 1, 3, 2})}) * (1 / std::sqrt(size));
  const Value mixed = op("MatMul", {op("Softmax", {scores + bias}), select(qkv, 0, 2)});
  return weights.linear(name + ".attention_output",
                        reshape(transpose(mixed, {0, 2, 1, 3}), {0, 0, shape_.width}));
}

Value Encoder::feed_forward(const Weights& weights, const std::string& prefix, int64_t inner,
                            const Value& x) const {
  const Value up = weights.linear(prefix + ".up", x);
  return weights.linear(prefix + ".down",
                        describe(shape_.family).gated
                            ? exact_gelu(slice(up, -1, 0, inner)) * slice(up, -1, inner, 2 * inner)
                            : exact_gelu(up));
}

Value Encoder::layer(const Weights& weights, int64_t number, const Value& x,
                     const Network& network) const {
  const std::string attention_norm = format_text("layer.{}.attention_norm", number);
  const std::string output_norm = format_text("layer.{}.output_norm", number);
  if (!describe(shape_.family).pre_norm) {
    const Value attended = norm(weights, attention_norm, x + attention(weights, number, x));
    return norm(weights, output_norm, attended + network(attended));
  }
  const Value attended =
      x + attention(weights, number, number > 0 ? norm(weights, attention_norm, x) : x);
  const Value y = attended + network(norm(weights, output_norm, attended));
  return number + 1 == shape_.layers ? norm(weights, "final_norm", y) : y;
}

Value Encoder::layers(const Weights& weights, int64_t count) const {
  Value x = embedded_;
  for (int64_t number = 0; number < count; ++number) {
    x = layer(weights, number, x, [&](const Value& input) {
      return feed_forward(weights, format_text("layer.{}", number), shape_.inner_width, input);
    });
  }
  return x;
}

Value Encoder::pool(const Value& x) const { return op("MatMul", {real_, x}) / sum(real_, -1); }

}  // namespace modex::onnx
