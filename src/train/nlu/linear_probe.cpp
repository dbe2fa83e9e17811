#include "train/nlu/linear_probe.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>

#include <map>

#include "core/random.h"
#include "nn/rows.h"
#include "train/nlu/mini_batches.h"
#include "train/nlu/nonsense.h"
#include "train/nlu/softmax_regression.h"

namespace modex {
namespace {

/// "card_arrival" and "cardArrival" both give "card arrival", but for case.
std::string words_of_label(const std::string& label) {
  std::string words;
  for (const char c : label) {
    const bool new_word =
        c >= 'A' && c <= 'Z' && !words.empty() && words.back() >= 'a' && words.back() <= 'z';
    if (new_word) words += ' ';
    words += std::string_view("_-./").find(c) == std::string_view::npos ? c : ' ';
  }
  return words;
}

/// Some of each intent's rows, its name, which is worth one more, and nonsense.
std::vector<Utterance> rows_to_probe(const Samples& samples) {
  constexpr int kRowsPerIntent = 16;
  std::vector<Utterance> rows;
  std::map<IntentLabel, int> taken;
  for (const auto& [domain, of_domain] : samples) {
    for (const Utterance& row : of_domain) {
      if (taken[{domain, row.intent}]++ < kRowsPerIntent) rows.push_back(row);
    }
  }
  for (const auto& [label, count] : taken)
    rows.push_back({words_of_label(label.name), label.domain, label.name});
  const size_t nonsense = std::max<size_t>(rows.size() / kRowsPerNonsense, kRowsPerIntent);
  std::ranges::copy(make_nonsense(rows, nonsense, Random(0)), std::back_inserter(rows));
  return rows;
}

/// A linear map with a row for each intent, and then one for nonsense.
struct Probe {
  Probe(SoftmaxRegression problem, const std::vector<at::Tensor>& pooled, Communicator& world)
      : weight(pooled[0].new_zeros({std::ssize(problem.free), pooled[0].size(1)})),
        bias(weight.new_zeros({weight.size(0)})) {
    problem.inputs = at::cat(pooled);
    flops =
        fit_softmax(std::move(problem), weight, bias, world, [](int /*step*/, int /*steps*/) {});
  }
  void copy_to(const Linear& head, int64_t first, int64_t count) const {
    head.weight->value.narrow(0, 0, count).copy_(weight.narrow(0, first, count));
    head.bias->value.narrow(0, 0, count).copy_(bias.narrow(0, first, count));
  }

  at::Tensor weight;
  at::Tensor bias;
  int64_t flops = 0;
};

}  // namespace

int64_t start_from_linear_probe(const ShardedNluModel& model, NluCorpus& corpus) {
  const NluSpec& spec = model.spec();
  const NluModel& network = model.network();
  if (!spec.frozen_embeddings || spec.shared_layers < spec.encoder.layers || !network.has_heads())
    return 0;
  std::vector<IntentLabel> intents;
  for (const Branch& branch : network.branches())
    intents.insert(intents.end(), branch.intents.begin(), branch.intents.end());
  Communicator& world = model.layout().world();
  const std::vector<Utterance> rows = corpus.service.channel().from_root(
      "the intents' samples", [&] { return rows_to_probe(corpus.statistics.samples); });
  const auto count = static_cast<double>(rows.size());

  SoftmaxRegression problem{.represented_rows = count};
  while (problem.free.size() <= intents.size()) problem.free.push_back(std::ssize(problem.free));
  std::vector<at::Tensor> for_router = {network.intent_head(0).weight->value.narrow(0, 0, 0)};
  std::vector<at::Tensor> for_heads = for_router;
  int64_t flops = 0;
  for_each_mini_batch(model, own_part(std::span(rows), world), [&](const MiniBatch& mini_batch) {
    for (const Utterance* row : mini_batch.rows) {
      const IntentLabel label{row->domain, row->intent};
      problem.labels.push_back(row->domain.empty()
                                   ? std::ssize(intents)
                                   : std::ranges::lower_bound(intents, label) - intents.begin());
      problem.weights.push_back(static_cast<float>(1 / count));
      problem.keys.push_back(Random(0).fork(row->text).next());
    }
    at::Tensor states = network.trunk()(Tape::inference(), mini_batch.batch).to(at::kFloat);
    for_router.push_back(mini_batch.pool(states));
    // All that a new adapter does.
    if (spec.has_adapters()) states = at::layer_norm(states, {spec.encoder.width});
    for_heads.push_back(mean_pool(Tape::inference(), states, mini_batch.batch.packing));
    flops += mini_batch.flops(spec.encoder, spec.shared_layers);
  });
  corpus.service.channel().barrier("the ranks to read their rows");

  if (spec.router == RouterKind::kIntents) {
    const Probe probe(problem, for_router, world);
    probe.copy_to(network.router().head(), 0, std::ssize(problem.free));
    flops += probe.flops;
  }
  const Probe probe(std::move(problem), for_heads, world);
  flops += probe.flops;
  int64_t first = 0;
  for (int branch = 0; branch < std::ssize(network.branches()); ++branch) {
    const int64_t own = std::ssize(network.branches()[branch].intents);
    probe.copy_to(network.intent_head(branch), first, own);
    first += own;
  }
  corpus.service.channel().sum({&flops, 1}, "the ranks to fit the heads");
  return flops;
}

}  // namespace modex
