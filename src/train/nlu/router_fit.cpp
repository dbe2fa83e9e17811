#include "train/nlu/router_fit.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_inv.h>

#include <numeric>

#include "core/random.h"
#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

constexpr int kHeadSteps = 200;

/// One rank's rows of a weighted regression.
struct Regression {
  at::Tensor inputs;   // [rows, width + 1]; the last column is for the bias
  at::Tensor targets;  // [rows, domains], one-hot
  at::Tensor weights;  // [rows, 1], adding up to 1 over all ranks
  at::Tensor free;     // [domains, 1]: 1 for the rows of the head that may change
};

/// Minimizes cross-entropy plus the squared distance from `start`, [domains, width + 1]. Böhning's
/// bound on the curvature gives a safe step, so there is no learning rate, and Nesterov's momentum
/// makes up for its caution.
at::Tensor regress(const Regression& rows, const at::Tensor& start, Communicator& world) {
  constexpr double kPull = 1e-3;
  const at::Tensor weighted = rows.inputs.mul(rows.weights);
  const at::Tensor bound = gemm(weighted.t(), rows.inputs).mul_(0.5);
  world.all_reduce(bound.view(-1), "the router's statistics")->wait();
  world.drain();
  const at::Tensor on_host = bound.to(at::kCPU, at::kDouble);
  on_host.diagonal().add_(kPull);
  const at::Tensor step = at::linalg_inv(on_host).to(bound.options());

  at::Tensor solution = start;
  at::Tensor ahead = start;
  for (int taken = 0; taken < kHeadSteps; ++taken) {
    const at::Tensor grad =
        gemm(gemm(rows.inputs, ahead.t()).softmax(1).sub_(rows.targets).t(), weighted);
    world.all_reduce(grad.view(-1), "the router's gradient")->wait();
    const at::Tensor next =
        ahead.sub(gemm(grad.add(ahead.sub(start), kPull), step).mul_(rows.free));
    ahead = next.add(next.sub(solution), taken / (taken + 3.0));
    solution = next;
  }
  world.drain();
  return solution;
}

/// Each domain's training rows in the store, which may be fewer than the model was trained on.
std::vector<int64_t> stored_rows(const NluSpec& spec, NluService& service) {
  return service.share("the domains' sizes", [&](const NluStore& store) {
    std::vector<int64_t> sizes(spec.domains.size());
    store.for_each(Split::kTrain, [&](const Utterance& row) {
      if (const std::optional<int> domain = spec.find_domain(row.domain)) ++sizes[*domain];
    });
    return sizes;
  });
}

int64_t sum_over(Channel& channel, int64_t flops) {
  channel.sum({&flops, 1}, "the ranks to read their rows");
  return flops;
}

}  // namespace

int64_t fit_statistics(const ShardedNluModel& model, NluService& service,
                       const std::vector<std::string>& domains) {
  const NluSpec& spec = model.spec();
  const DomainStatistics statistics(std::ssize(spec.domains), spec.encoder.width, model.device());
  int64_t flops = 0;
  for_each_mini_batch(model, service, {Split::kTrain, domains}, [&](const MiniBatch& mini_batch) {
    statistics.add(mini_batch.pool(model.network().trunk()(Tape::inference(), mini_batch.batch)),
                   mini_batch.domains);
    flops += mini_batch.flops(spec.encoder, spec.shared_layers);
  });
  flops = sum_over(service.channel(), flops);
  statistics.sum_over(model.layout().world());
  std::vector<int64_t> fitted;
  for (int64_t index = 0; index < std::ssize(spec.domains); ++index) {
    if (domains.empty() || std::ranges::count(domains, spec.domains[index].name) > 0)
      fitted.push_back(index);
  }
  model.network().router().fit(statistics, to_tensor(fitted, model.device()));
  model.layout().world().drain();
  return flops;
}

int64_t refit_head(const ShardedNluModel& model, NluService* service,
                   std::span<const Utterance> others, const Protection& protection) {
  constexpr double kRowsPerDomain = 2048;
  const NluSpec& spec = model.spec();
  const Linear& head = model.network().router().head();
  const at::Tensor& weight = head.weight->value;
  Communicator& world = model.layout().world();

  std::vector<at::Tensor> pooled = {weight.narrow(0, 0, 0)};
  std::vector<int64_t> labels;
  std::vector<int64_t> counts(spec.domains.size(), 0);
  int64_t flops = 0;
  const auto read = [&](std::span<const Utterance> rows, std::span<const int64_t> sizes) {
    std::vector<Utterance> taken;
    for (const Utterance& row : rows) {
      const int domain = spec.find_domain(row.domain).value_or(-1);
      if (domain < 0) continue;
      const auto size = static_cast<double>(sizes.empty() ? 0 : sizes[domain]);
      if (Random(0).fork(row.text).uniform() * size >= kRowsPerDomain) continue;
      taken.push_back(row);
      labels.push_back(domain);
      ++counts[domain];
    }
    for_each_mini_batch(model, taken, [&](const MiniBatch& mini_batch) {
      pooled.push_back(
          mini_batch.pool(model.network().router_trunk()(Tape::inference(), mini_batch.batch)));
      flops += mini_batch.flops(spec.encoder,
                                spec.has_classifier() ? spec.encoder.layers : spec.shared_layers);
    });
  };
  if (service != nullptr) {
    const std::vector<int64_t> stored = stored_rows(spec, *service);
    scatter_rows(*service, {}, [&](std::span<const Utterance> rows) { read(rows, stored); });
  }
  const auto cut = [&](size_t rank) { return others.size() * rank / world.size(); };
  read(others.subspan(cut(world.rank()), cut(world.rank() + 1) - cut(world.rank())), {});
  world.channel().sum(counts, "the ranks to read their rows");

  // Each domain counts for as many rows as it has, however few of them are here.
  std::vector<double> sizes;
  std::vector<float> free;
  for (const Domain& domain : spec.domains) {
    const bool kept =
        protection.weight > 0 && !std::ranges::binary_search(protection.changed, domain.name);
    sizes.push_back(static_cast<double>(domain.utterances) * (kept ? protection.weight : 1));
    free.push_back(kept ? 0 : 1);
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<float> weights(labels.size());
  std::ranges::transform(labels, weights.begin(), [&](int64_t domain) {
    return static_cast<float>(sizes[domain] / total / static_cast<double>(counts[domain]));
  });
  const int64_t rows = std::ssize(labels);
  const Regression regression{at::cat({at::cat(pooled), weight.new_ones({rows, 1})}, 1),
                              weight.new_zeros({rows, head.outputs()})
                                  .scatter_(1, to_tensor(labels, model.device()).unsqueeze(1), 1),
                              to_tensor(weights, model.device()).unsqueeze(1),
                              to_tensor(free, model.device()).unsqueeze(1)};
  const at::Tensor solution =
      regress(regression, at::cat({weight, head.bias->value.unsqueeze(1)}, 1), world);
  weight.copy_(solution.narrow(1, 0, weight.size(1)));
  head.bias->value.copy_(solution.select(1, weight.size(1)));
  return sum_over(world.channel(), flops + (4 * rows * solution.numel() * kHeadSteps));
}

std::vector<LayerAccuracy> probe_layers(const ShardedNluModel& model, NluService& service,
                                        Split split) {
  const NluSpec& spec = model.spec();
  const auto for_each_layer = [&](Split of, const auto& use) {
    for_each_mini_batch(model, service, {of}, [&](const MiniBatch& mini_batch) {
      model.network().trunk()(Tape::inference(), mini_batch.batch, {},
                              [&](int64_t layer, const at::Tensor& states) {
                                use(layer, mini_batch.pool(states), mini_batch.domains);
                              });
    });
  };
  std::vector<DomainStatistics> layers;
  while (std::ssize(layers) <= spec.shared_layers)
    layers.emplace_back(std::ssize(spec.domains), spec.encoder.width, model.device());
  for_each_layer(Split::kTrain,
                 [&](int64_t layer, const at::Tensor& pooled, const at::Tensor& domains) {
                   layers[layer].add(pooled, domains);
                 });
  service.channel().barrier("the ranks to read their rows");
  for (const DomainStatistics& layer : layers) layer.sum_over(model.layout().world());
  model.layout().world().drain();

  // For each layer: the rows, and those that prototypes and the mixture get right.
  std::vector<int64_t> counts(3 * layers.size(), 0);
  for_each_layer(split, [&](int64_t layer, const at::Tensor& pooled, const at::Tensor& domains) {
    const auto right = [&](const at::Tensor& logits) {
      return logits.argmax(1).eq(domains).sum().item<int64_t>();
    };
    const at::Tensor means = layers[layer].means();
    counts[3 * layer] += pooled.size(0);
    counts[(3 * layer) + 1] += right(prototype_logits(pooled, means));
    counts[(3 * layer) + 2] +=
        right(mixture_logits(pooled, means, layers[layer].variances(), spec.domains));
  });
  service.channel().sum(counts, "the layers' counts");
  std::vector<LayerAccuracy> accuracies;
  for (size_t at = 0; at < counts.size(); at += 3) {
    const auto rows = static_cast<double>(std::max<int64_t>(counts[at], 1));
    accuracies.push_back(
        {static_cast<double>(counts[at + 1]) / rows, static_cast<double>(counts[at + 2]) / rows});
  }
  return accuracies;
}

}  // namespace modex
