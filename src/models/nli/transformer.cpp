#include "models/nli/transformer.h"

#include <algorithm>
#include <numeric>

#include "core/format.h"
#include "kernels/tensors.h"
#include "models/encoders/expert_runner.h"
#include "nn/dropout.h"
#include "nn/indexed.h"
#include "nn/rows.h"

namespace modex {
namespace {

TokenBatch tokens_of(PairBatch batch, at::Device device) {
  TokenBatch::Builder builder;
  Indices segments;
  for (const EncodedPair& pair : batch) {
    std::vector<int32_t> ids = pair.premise;
    ids.insert(ids.end(), pair.hypothesis.begin(), pair.hypothesis.end());
    builder.add(ids, pair.key);
    segments.insert(segments.end(), pair.premise.size(), 0);
    segments.insert(segments.end(), pair.hypothesis.size(), 1);
  }
  TokenBatch tokens = builder.build(device);
  tokens.segments = to_tensor(segments, device);
  return tokens;
}

/// `inverse` undoes `order`.
at::Tensor reordered(const Tape& tape, const at::Tensor& x, const at::Tensor& order,
                     const at::Tensor& inverse) {
  tape.record([inverse](const at::Tensor& grad) { return grad.index_select(0, inverse); });
  return x.index_select(0, order);
}

/// The router that gives all of a sequence's rows to the expert of its action.
at::Tensor route_sequences(const Tape& tape, const at::Tensor& x, const Packing& packing,
                           std::span<const int32_t> actions,
                           const std::vector<FeedForward>& experts, const Layout& layout) {
  Indices counts(experts.size());
  for (int64_t s = 0; s < packing.sequences(); ++s) counts[actions[s]] += packing.length(s);
  Indices next(experts.size());
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), int64_t{0});
  Indices sources(packing.tokens());
  Indices places(packing.tokens());
  for (int64_t s = 0; s < packing.sequences(); ++s) {
    for (int64_t row = packing.offsets[s]; row < packing.offsets[s + 1]; ++row) {
      places[row] = next[actions[s]]++;
      sources[places[row]] = row;
    }
  }
  const at::Tensor sort = to_tensor(sources, x.device());
  const at::Tensor unsort = to_tensor(places, x.device());
  return reordered(tape,
                   run_experts(tape, reordered(tape, x, sort, unsort), counts, experts, layout),
                   unsort, sort);
}

}  // namespace

RoutedTransformer::RoutedTransformer(const PairTransformer& encoder, const RoutingConfig& routing,
                                     UnitRegistry& units)
    : registry(&units),
      embeddings(units.add({.name = "embeddings", .trainable = false, .always_fp32 = true}),
                 encoder.shape, encoder.second_segment),
      trunk(units, embeddings, encoder.shape, encoder.shape.layers - routing.depth, "layer.",
            /*trainable=*/true) {
  for (int64_t layer = encoder.shape.layers - routing.depth; layer < encoder.shape.layers; ++layer)
    layers.emplace_back(units, embeddings, layer, /*rank=*/0);
  for (int number = 0; routing.depth > 0 && number < routing.modules; ++number) {
    Unit& expert = units.add({.name = format_text("expert.{}", number),
                              .role = Unit::Role::kExpert,
                              .expert_number = number});
    for (ExpertLayer& layer : layers) layer.add_expert(expert);
  }
}

TransformerRun::TransformerRun(const RoutedTransformer& transformer, PairBatch batch,
                               const Tape& upper, const OnGradients& on_gradients)
    : transformer_(&transformer), below_(upper.fork()), upper_(upper) {
  const TokenBatch tokens = tokens_of(batch, transformer.registry->device());
  packing_ = tokens.packing;
  states_ = transformer.trunk(below_, tokens, on_gradients);
}

at::Tensor TransformerRun::pooled(const Tape& tape) const {
  const at::Tensor readable = transformer_->trunk.readable(tape, states_);
  return mean_pool(tape, dropout(tape, readable, packing_, "policy", at::kFloat), packing_);
}

void TransformerRun::copy(int copies) {
  if (copies == 1) return;
  Indices rows;
  Indices lengths;
  std::vector<uint64_t> seeds;
  for (int64_t s = 0; s < packing_->sequences() * copies; ++s) {
    const int64_t pair = s / copies;
    lengths.push_back(packing_->length(pair));
    seeds.push_back(packing_->seeds[pair]);
    for (int64_t row = packing_->offsets[pair]; row < packing_->offsets[pair + 1]; ++row)
      rows.push_back(row);
  }
  packing_ = pack(lengths, std::move(seeds), states_.device());
  states_ = select_rows(upper_, states_, to_tensor(rows, states_.device()));
}

void TransformerRun::advance(std::span<const int32_t> actions) {
  const auto router = [&](const Tape& tape, const at::Tensor& x,
                          const std::vector<FeedForward>& experts) {
    return route_sequences(tape, x, *packing_, actions, experts, transformer_->registry->layout());
  };
  states_ = transformer_->layers[depth_++](upper_, states_, packing_, router, /*x_learns=*/true);
}

at::Tensor TransformerRun::output() const {
  return mean_pool(upper_, dropout(upper_, states_, packing_, "heads", at::kFloat), packing_);
}

}  // namespace modex
