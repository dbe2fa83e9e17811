#include "train/nlu/frozen_trunk.h"

#include <ATen/ops/cat.h>

#include "core/format.h"
#include "core/log.h"
#include "train/nlu/partition.h"

namespace modex {

int64_t FrozenTrunk::fill(NluService& service, const std::vector<std::string>& domains,
                          std::vector<Utterance> others) {
  const NluSpec& spec = model_->spec();
  if (spec.shared_layers == 0) return 0;
  Channel& channel = service.channel();
  const auto rank_of = [this, ranks = channel.size()](const Utterance& row) {
    return fixed_rank(model_->encode(row.text).ids, ranks);
  };
  int64_t flops = 0;
  const auto keep = [&](const MiniBatch& mini_batch) {
    const Packing& packing = *mini_batch.batch.packing;
    flops += mini_batch.flops(spec.encoder, spec.shared_layers);
    bytes_left_ -= packing.tokens() * spec.encoder.width *
                   static_cast<int64_t>(at::elementSize(model_->registry().precision()));
    if (bytes_left_ < 0) return;
    const at::Tensor states = model_->network().trunk()(Tape::inference(), mini_batch.batch);
    for (int64_t s = 0; s < packing.sequences(); ++s)
      kept_.emplace(mini_batch.ids[s], states.narrow(0, packing.offsets[s], packing.length(s)));
    if (channel.is_root()) {
      show_progress(
          format_text("shared layers: {} utterances encoded", std::ssize(kept_) * channel.size()));
    }
  };
  for_each_mini_batch(*model_, service, {Split::kTrain, domains, rank_of}, keep);
  std::erase_if(others, [&](const Utterance& row) { return rank_of(row) != channel.rank(); });
  for_each_mini_batch(*model_, others, keep);
  channel.sum({&flops, 1}, "the ranks to run the shared layers");
  return flops;
}

at::Tensor FrozenTrunk::states_of(const std::vector<Example>& examples) const {
  TokenBatch::Builder missing;
  size_t found = examples.size();
  for (const Example& example : examples) {
    if (kept_.contains(example.ids)) continue;
    missing.add(example.ids);
    --found;
  }
  at::Tensor computed;
  if (found == 0 || found < examples.size())
    computed = model_->network().trunk()(Tape::inference(), missing.build(model_->device()));
  if (found == 0) return computed;

  std::vector<at::Tensor> parts;
  int64_t used = 0;
  for (const Example& example : examples) {
    if (const auto kept = kept_.find(example.ids); kept != kept_.end()) {
      parts.push_back(kept->second);
      continue;
    }
    parts.push_back(computed.narrow(0, used, std::ssize(example.ids)));
    used += std::ssize(example.ids);
  }
  return at::cat(parts);
}

}  // namespace modex
