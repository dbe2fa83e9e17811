#include "train/nlu/prototypes.h"

#include <ATen/ops/layer_norm.h>

#include <map>

#include "kernels/tensors.h"
#include "train/nlu/mini_batches.h"

namespace modex {
namespace {

std::vector<Utterance> rows_for_prototypes(const Samples& samples) {
  constexpr int kRowsPerIntent = 10;
  std::vector<Utterance> rows;
  std::map<IntentLabel, int> taken;
  for (const auto& [domain, of_domain] : samples) {
    for (const Utterance& row : of_domain) {
      if (taken[{domain, row.intent}]++ < kRowsPerIntent) rows.push_back(row);
    }
  }
  if (std::getenv("NAMES"))
    for (const auto& [label, count] : taken) {
      std::string text = label.name;
      std::ranges::replace(text, '_', ' ');
      for (int i = 0; i < std::atoi(std::getenv("NAMES")); ++i)
        rows.push_back({text, label.domain, label.name});
    }
  return rows;
}

/// A linear map with a row for each intent.
struct NearestMean {
  NearestMean(const at::Tensor& means, double scale) {
    // Some encoders' states all point one way.
    const at::Tensor centre = means.mean(0);
    const at::Tensor offsets = means.sub(centre);
    const at::Tensor lengths = offsets.square().sum(1, true).sqrt().clamp_min(1e-3);
    weight = offsets.div(lengths.mul(lengths.mean())).mul(scale);
    bias = weight.mul(centre).sum(1).neg();
  }
  void copy_to(const Linear& head, int64_t first, int64_t count) const {
    head.weight->value.narrow(0, 0, count).copy_(weight.narrow(0, first, count));
    head.bias->value.narrow(0, 0, count).copy_(bias.narrow(0, first, count));
  }

  at::Tensor weight;
  at::Tensor bias;
};

}  // namespace

int64_t start_from_prototypes(const ShardedNluModel& model, NluCorpus& corpus, double scale) {
  const NluSpec& spec = model.spec();
  const NluModel& network = model.network();
  if (scale == 0 || !spec.frozen_embeddings || spec.shared_layers < spec.encoder.layers ||
      !network.has_heads())
    return 0;
  std::vector<IntentLabel> intents;
  for (const Branch& branch : network.branches())
    intents.insert(intents.end(), branch.intents.begin(), branch.intents.end());
  Communicator& world = model.layout().world();
  const std::vector<Utterance> rows = corpus.service.channel().from_root(
      "the intents' samples", [&] { return rows_for_prototypes(corpus.statistics.samples); });

  const DomainStatistics for_router(std::ssize(intents), spec.encoder.width, model.device());
  const DomainStatistics for_heads(std::ssize(intents), spec.encoder.width, model.device());
  int64_t flops = 0;
  for_each_mini_batch(model, own_part(rows, world), [&](const MiniBatch& mini_batch) {
    std::vector<int64_t> labels;
    for (const Utterance* row : mini_batch.rows)
      labels.push_back(std::ranges::lower_bound(intents, IntentLabel{row->domain, row->intent}) -
                       intents.begin());
    const at::Tensor classes = to_tensor(labels, model.device());
    at::Tensor states = network.trunk()(Tape::inference(), mini_batch.batch).to(at::kFloat);
    for_router.add(mini_batch.pool(states), classes);
    // All that a new adapter does.
    if (spec.has_adapters()) states = at::layer_norm(states, {spec.encoder.width});
    for_heads.add(mini_batch.pool(states), classes);
    flops += mini_batch.flops(spec.encoder, spec.shared_layers);
  });
  corpus.service.channel().sum({&flops, 1}, "the ranks to read their rows");
  for_router.sum_over(world);
  for_heads.sum_over(world);
  world.drain();

  if (spec.router == RouterKind::kIntents)
    NearestMean(for_router.means(), scale).copy_to(network.router().head(), 0, std::ssize(intents));
  const NearestMean of_heads(for_heads.means(), scale);
  int64_t first = 0;
  for (int branch = 0; branch < std::ssize(network.branches()); ++branch) {
    const int64_t count = std::ssize(network.branches()[branch].intents);
    of_heads.copy_to(network.intent_head(branch), first, count);
    first += count;
  }
  return flops;
}

}  // namespace modex
