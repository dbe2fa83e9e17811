#include "train/nlu/device_batch.h"

#include <algorithm>

#include "kernels/tensors.h"

namespace modex {
namespace {

/// The utterances that arrive at a rank, their routes in branch order, and those routes' labels.
struct Arrivals {
  Arrivals(const MicroBatch& micro, const std::vector<Branch>& branches) {
    std::vector<const Example*> examples;
    for (const std::vector<Visit>& from_member : micro.arrivals) {
      tokens_from.push_back(0);
      for (const auto& [example, own] : from_member) {
        const int64_t index = std::ssize(examples);
        examples.push_back(&example);
        lengths.push_back(std::ssize(example.ids));
        seeds.push_back(example.dropout_seed);
        tokens_from.back() += lengths.back();
        if (own) routes.push_back({index, example.branch, example.words});
        for (const int32_t foreign : example.foreign_branches)
          routes.push_back({index, foreign, {}});
      }
    }
    std::ranges::stable_sort(routes, {}, &Route::branch);
    for (const Route& route : routes) {
      const Example& example = *examples[route.utterance];
      const bool real = route.branch == example.branch;
      intents.push_back(real ? example.intent : branches[route.branch].out_of_domain_label());
      if (real) tags.insert(tags.end(), example.tags.begin(), example.tags.end());
    }
  }

  std::vector<int64_t> tokens_from;
  std::vector<int64_t> lengths;
  std::vector<uint64_t> seeds;
  std::vector<Route> routes;
  std::vector<int64_t> intents;
  std::vector<int64_t> tags;
};

std::vector<std::vector<int64_t>> departing_rows(const MicroBatch& micro, const Packing& packing) {
  std::vector<std::vector<int64_t>> rows;
  for (const std::vector<int32_t>& to_member : micro.departures) {
    rows.emplace_back();
    for (const int32_t example : to_member) {
      for (int64_t i = 0; i < packing.length(example); ++i)
        rows.back().push_back(packing.offsets[example] + i);
    }
  }
  return rows;
}

DeviceMicroBatch stage(const ShardedNluModel& model, const MicroBatch& micro) {
  const at::Device device = model.device();
  const std::vector<Branch>& branches = model.network().branches();
  TokenBatch::Builder builder;
  std::vector<int64_t> router_classes;
  for (const Example& example : micro.examples) {
    builder.add(example.ids, example.dropout_seed);
    if (!model.network().has_router()) continue;
    const Router& router = model.network().router();
    router_classes.push_back(example.intent == Example::kBackground
                                 ? router.background_class()
                                 : router.class_of(example.branch, example.intent));
  }
  const TokenBatch batch = builder.build(device);
  const Arrivals arrivals(micro, branches);
  std::optional<ExchangePlan> exchange;
  if (!model.network().has_gates()) exchange.emplace(model.layout(), micro.demand, device);
  return {
      .batch = batch,
      .move = {model.layout().group(), departing_rows(micro, *batch.packing), arrivals.tokens_from,
               batch.packing->tokens(), device},
      .routed = {*pack(arrivals.lengths, arrivals.seeds, device), arrivals.routes, branches.size()},
      .exchange = std::move(exchange),
      .router_classes = to_tensor(router_classes, device),
      .intents = to_tensor(arrivals.intents, device),
      .tags = to_tensor(arrivals.tags, device)};
}

}  // namespace

DeviceBatch stage(const ShardedNluModel& model, const RankBatch& share, const FrozenTrunk* frozen) {
  DeviceBatch staged{{},           share.utterances,    share.words,
                     share.tokens, share.used_branches, share.flops};
  for (const MicroBatch& micro : share.micro_batches) {
    staged.micro_batches.push_back(stage(model, micro));
    if (frozen != nullptr) staged.micro_batches.back().states = frozen->states_of(micro.examples);
    const Layout& layout = model.layout();
    for (const auto& [block, to] :
         expected_flows(model.spec(), model.network().branches(), layout.placement(),
                        layout.replica(), micro.demand))
      staged.expert_tokens += to == layout.group().rank() ? block.rows : 0;
  }
  return staged;
}

}  // namespace modex
