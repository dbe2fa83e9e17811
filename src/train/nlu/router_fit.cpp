#include "train/nlu/router_fit.h"

#include <ATen/ops/cat.h>

#include <map>
#include <numeric>
#include <utility>

#include "core/format.h"
#include "core/log.h"
#include "core/random.h"
#include "kernels/tensors.h"
#include "train/nlu/nonsense.h"
#include "train/nlu/softmax_regression.h"

namespace modex {
namespace {

/// The router's classes, by number.
class RouterClasses {
 public:
  explicit RouterClasses(const NluSpec& spec) : of_intents_(spec.router == RouterKind::kIntents) {
    for (const IntentLabel& label : spec.router_classes())
      numbers_.emplace(label, std::ssize(numbers_));
  }
  std::optional<int64_t> of(const Utterance& row) const {
    const auto found = numbers_.find({row.domain, of_intents_ ? row.intent : ""});
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }
  /// About how many rows of each a refit takes at most.
  double enough_rows() const { return of_intents_ ? 256 : 2048; }
  /// Each one's training rows in the store, which may be fewer than the model was trained on.
  std::vector<int64_t> stored_rows(NluService& service) const {
    return service.share("the classes' sizes", [&](const NluStore& store) {
      std::vector<int64_t> sizes(numbers_.size());
      store.for_each(Split::kTrain, [&](const Utterance& row) {
        if (const std::optional<int64_t> number = of(row)) ++sizes[*number];
      });
      return sizes;
    });
  }

 private:
  bool of_intents_;
  std::map<IntentLabel, int64_t> numbers_;
};

/// Each domain counts for as many rows as it has, however few of them are here.
void weigh_rows(SoftmaxRegression& regression, const NluSpec& spec, const Protection& protection,
                Channel& channel) {
  // Nonsense counts as one more domain, which never changes.
  std::vector<double> sizes;
  sizes.reserve(spec.domains.size() + 1);
  for (const Domain& domain : spec.domains) sizes.push_back(static_cast<double>(domain.utterances));
  const bool of_intents = spec.router == RouterKind::kIntents;
  sizes.push_back(of_intents ? std::reduce(sizes.begin(), sizes.end()) / kRowsPerNonsense : 0);
  std::vector<bool> kept(sizes.size(), protection.weight > 0);
  for (const std::string& name : protection.changed) {
    if (const std::optional<int> domain = spec.find_domain(name)) kept[*domain] = false;
  }
  for (size_t domain = 0; domain < sizes.size(); ++domain)
    sizes[domain] *= kept[domain] ? protection.weight : 1;

  std::vector<size_t> domain_of;
  for (const IntentLabel& label : spec.router_classes()) {
    const size_t domain = spec.find_domain(label.domain).value_or(spec.domains.size());
    if (!kept[domain]) regression.free.push_back(std::ssize(domain_of));
    domain_of.push_back(domain);
  }
  std::vector<int64_t> counts(sizes.size(), 0);
  for (const int64_t label : regression.labels) ++counts[domain_of[label]];
  channel.sum(counts, "the ranks to read their rows");
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  for (const int64_t label : regression.labels) {
    const size_t domain = domain_of[label];
    regression.weights.push_back(
        static_cast<float>(sizes[domain] / total / static_cast<double>(counts[domain])));
  }
  // A fixed penalty would outweigh an intent, whose share of the rows can be tiny.
  if (of_intents) regression.represented_rows = total;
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

void add_background(const NluSpec& spec, const Samples& samples, std::vector<Utterance>& others) {
  if (spec.router != RouterKind::kIntents) return;
  std::vector<Utterance> rows;
  for (const auto& [domain, of_domain] : samples)
    rows.insert(rows.end(), of_domain.begin(), of_domain.end());
  std::ranges::copy(make_nonsense(rows, kRandomSamples, Random(0)), std::back_inserter(others));
}

int64_t refit_head(const ShardedNluModel& model, NluService* service,
                   std::span<const Utterance> others, const Protection& protection) {
  const NluSpec& spec = model.spec();
  const Linear& head = model.network().router().head();
  const at::Tensor& weight = head.weight->value;
  Communicator& world = model.layout().world();

  std::vector<at::Tensor> pooled = {weight.narrow(0, 0, 0)};
  SoftmaxRegression regression;
  const RouterClasses classes(spec);
  int64_t done = 0;
  int64_t flops = 0;
  const auto read = [&](std::span<const Utterance> rows, std::span<const int64_t> sizes) {
    std::vector<Utterance> taken;
    for (const Utterance& row : rows) {
      const std::optional<int64_t> label = classes.of(row);
      if (!label) continue;
      const auto size = static_cast<double>(sizes.empty() ? 0 : sizes[*label]);
      Random of_text = Random(0).fork(row.text);
      if (of_text.uniform() * size >= classes.enough_rows()) continue;
      taken.push_back(row);
      regression.labels.push_back(*label);
      regression.keys.push_back(of_text.next());
    }
    for_each_mini_batch(model, taken, [&](const MiniBatch& mini_batch) {
      pooled.push_back(
          mini_batch.pool(model.network().router_trunk()(Tape::inference(), mini_batch.batch)));
      flops += mini_batch.flops(spec.encoder,
                                spec.has_classifier() ? spec.encoder.layers : spec.shared_layers);
      done += std::ssize(mini_batch.ids) * world.size();
      if (world.rank() == 0) show_progress(format_text("router: {} utterances encoded", done));
    });
  };
  if (service != nullptr) {
    const std::vector<int64_t> stored = classes.stored_rows(*service);
    scatter_rows(*service, {}, [&](std::span<const Utterance> rows) { read(rows, stored); });
  }
  read(own_part(others, world), {});
  weigh_rows(regression, spec, protection, world.channel());
  regression.inputs = at::cat(std::exchange(pooled, {}));

  const auto show_step = [&](int step, int steps) {
    if (world.rank() == 0) show_progress(format_text("router: step {} of {}", step, steps));
  };
  flops += fit_softmax(std::move(regression), weight, head.bias->value, world, show_step);
  return sum_over(world.channel(), flops);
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
