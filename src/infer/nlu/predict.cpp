#include "infer/nlu/predict.h"

#include <ATen/Parallel.h>
#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>

#include "config/architecture.h"
#include "kernels/tensors.h"
#include "models/nlu/architecture.h"
#include "nn/rows.h"
#include "text/out_of_scope.h"
#include "text/tags.h"

namespace modex {
namespace {

/// A [rows, columns] matrix on the host.
struct HostMatrix {
  explicit HostMatrix(const at::Tensor& matrix)
      : tensor(matrix.cpu().contiguous()), columns(matrix.size(1)) {}
  std::span<const float> rows(size_t first, size_t count = 1) const {
    return floats_of(tensor).subspan(first * columns, count * columns);
  }

  at::Tensor tensor;
  size_t columns;
};

/// What a router that scores intents said: [utterances, its classes].
struct RoutedIntents {
  HostMatrix probabilities;
  HostMatrix similarities;
};

struct Choice {
  int branch = 0;
  float probability = 1;
};

/// An utterance on its way through its choices of branch, best first.
struct Candidate {
  const std::string* text = nullptr;
  Encoding encoding;
  /// Empty until the router has been asked.
  std::vector<Choice> choices;
  size_t tried = 0;
  bool settled = false;
  /// Whether the words of `encoding` are cut at some branch's affixes.
  bool is_cut = false;
};

std::vector<Choice> ranked(std::span<const float> probabilities) {
  std::vector<Choice> choices;
  for (const float probability : probabilities)
    choices.push_back({static_cast<int>(choices.size()), probability});
  std::ranges::stable_sort(choices, std::greater{}, &Choice::probability);
  return choices;
}

std::vector<RankedLabel> likeliest(std::vector<RankedLabel> labels, int count) {
  std::ranges::stable_sort(labels, std::greater{}, &RankedLabel::confidence);
  labels.resize(std::min<size_t>(labels.size(), count));
  return labels;
}

// Invisible characters are words, but give no token between the first and the last.
bool is_blank(const Encoding& encoding) {
  return encoding.words.empty() || encoding.ids.size() <= 2;
}

// Bounded in tokens, not texts, so that long texts cannot exhaust memory.
std::vector<Candidate> next_batch(const ShardedNluModel& model, std::span<const std::string> texts,
                                  std::span<const std::string> domains, size_t first) {
  // Integer products are so quick that a batch's activations had better stay in the cache.
  const size_t enough = model.spec().int8 ? 160 * at::get_num_threads() : 4096;
  std::vector<Candidate> batch;
  for (size_t i = first, tokens = 0; i < texts.size() && tokens < enough; ++i) {
    Candidate& candidate = batch.emplace_back(&texts[i], model.encode(texts[i]));
    tokens += candidate.encoding.ids.size();
    const std::optional<int> given =
        domains.empty() ? std::nullopt : model.spec().find_domain(domains[i]);
    if (!model.network().has_router()) {
      candidate.choices = {Choice{}};
    } else if (given) {
      candidate.choices = {Choice{*given}};
    }
  }
  return batch;
}

/// Logits are as wide as their batch's widest head, and libtorch sums a row that is narrower than
/// a vector in another order. Without this, a confidence's last digit would depend on the batch.
at::Tensor in_whole_vectors(const at::Tensor& logits) {
  constexpr int64_t kLanes = 16;
  return at::constant_pad_nd(logits, {0, (kLanes - (logits.size(1) % kLanes)) % kLanes},
                             -std::numeric_limits<float>::infinity());
}

/// A batch's tries of one domain after another.
class Rounds {
 public:
  Rounds(const ShardedNluModel& model, std::vector<Candidate> candidates,
         const DomainRouting& routing)
      : model_(&model),
        network_(&model.network()),
        routing_(&routing),
        mixing_(routing.mixing > 0 ? routing.mixing : model.spec().mixing),
        retries_heads_only_(routing.fallback.value_or(model.spec().fallback) == Fallback::kHeads),
        candidates_(std::move(candidates)),
        predictions_(candidates_.size()) {
    TokenBatch::Builder builder;
    for (const Candidate& candidate : candidates_) builder.add(candidate.encoding.ids);
    const TokenBatch batch = builder.build(model.device());
    packing_ = batch.packing;
    states_ = network_->trunk()(tape_, batch);
    const auto unrouted = [](const Candidate& one) { return one.choices.empty(); };
    if (model.spec().router == RouterKind::kIntents || std::ranges::any_of(candidates_, unrouted))
      ask_router(model.spec().has_classifier() ? network_->router_trunk()(tape_, batch) : states_);
  }

  /// Tries each pending utterance's next choice. False once no rank of the group has one pending.
  bool run() {
    cut_words();
    const std::vector<Route> routes = pending_routes();
    int64_t pending = std::ssize(routes);
    model_->layout().group().channel().sum({&pending, 1}, "the other ranks' routes");
    if (pending == 0) return false;

    const RoutedBatch routed(*packing_, routes, network_->branches().size());
    const at::Tensor top = first_tops_.defined() ? first_tops_.index_select(0, routed.source_rows)
                                                 : run_branches(routes, routed);
    if (retries_heads_only_ && !first_tops_.defined())
      first_tops_ = top.index_copy(0, routed.source_rows, top);
    const HostMatrix intents(
        in_whole_vectors(network_->intent_logits(tape_, top, routed)).softmax(1));
    const HostMatrix tags(
        in_whole_vectors(network_->slot_logits(tape_, top, routed)).log_softmax(1));
    size_t word = 0;
    for (size_t r = 0; r < routes.size(); word += routes[r++].words.size()) {
      consider(routes[r], intents_of(routes[r], intents.rows(r)),
               tags.rows(word, routes[r].words.size()), tags.columns);
    }
    return true;
  }

  std::vector<Prediction> take_predictions() { return std::move(predictions_); }

 private:
  void ask_router(const at::Tensor& states) {
    const Router& router = network_->router();
    const at::Tensor pooled =
        mean_pool(tape_, network_->trunk().readable(tape_, states).to(at::kFloat), packing_);
    const at::Tensor logits = router(tape_, pooled);
    const HostMatrix routing(logits.softmax(1));
    const double longest_row = model_->spec().calibration.value_or(Calibration{}).longest_row;
    if (router.scores_intents())
      of_intents_ = {routing, HostMatrix(Router::similarities(pooled, logits,
                                                              router.row_divisors(longest_row)))};
    std::vector<float> domains(network_->branches().size());
    for (size_t i = 0; i < candidates_.size(); ++i) {
      Candidate& candidate = candidates_[i];
      if (!candidate.choices.empty()) continue;
      const auto row = routing.rows(i).begin();
      for (int d = 0; d < std::ssize(domains); ++d)
        domains[d] = std::reduce(row + router.first_class(d), row + router.first_class(d + 1));
      candidate.choices = ranked(domains);
      if (network_->has_heads()) continue;
      const auto [branch, probability] = candidate.choices[0];
      predictions_[i] = {{*candidate.text, network_->branches()[branch].name}, probability};
      candidate.settled = true;
    }
  }

  /// The domain that is being tried, and the next ones, by their probabilities among themselves.
  Mixture mixture_of(const std::vector<Route>& routes, const Packing& packing) const {
    std::vector<Mixture::Part> parts;
    for (int64_t r = 0; r < std::ssize(routes); ++r) {
      const Candidate& candidate = candidates_[routes[r].utterance];
      std::span<const Choice> mixed = std::span(candidate.choices).subspan(candidate.tried);
      mixed = mixed.first(mixed[0].probability > 0 ? std::min<size_t>(mixing_, mixed.size()) : 1);
      float total = 0;
      for (const Choice choice : mixed) total += choice.probability;
      for (const auto [branch, probability] : mixed)
        parts.push_back({r, branch, total > 0 ? probability / total : 1});
    }
    return {packing, std::move(parts), network_->branches().size()};
  }

  at::Tensor run_branches(const std::vector<Route>& routes, const RoutedBatch& routed) const {
    const Layout& layout = model_->layout();
    std::optional<Mixture> mixture;
    if (mixing_ > 1) mixture = mixture_of(routes, *routed.packing);
    const std::vector<int64_t>& tokens = (mixture ? mixture->copies() : routed).token_counts;
    for (int branch = 0; routing_->before_experts && branch < std::ssize(tokens); ++branch) {
      if (tokens[branch] > 0) routing_->before_experts(branch);
    }
    std::optional<ExchangePlan> plan;
    if (model_->spec().has_experts() && !network_->has_gates())
      plan = ExchangePlan::negotiate(layout, tokens, model_->device());
    at::Tensor top = network_->branch(tape_, states_, routed,
                                      {.layout = &layout,
                                       .plan = plan ? &*plan : nullptr,
                                       .mixture = mixture ? &*mixture : nullptr});
    layout.group().drain();
    return top;
  }

  /// Gives each pending utterance the words of the branch that it tries next.
  void cut_words() {
    for (Candidate& one : candidates_) {
      if (one.settled) continue;
      const Affixes& affixes = network_->branches()[one.choices[one.tried].branch].affixes;
      if (affixes.empty() && !one.is_cut) continue;
      one.encoding = model_->encode(*one.text, affixes);
      one.is_cut = !affixes.empty();
    }
  }

  std::vector<Route> pending_routes() const {
    std::vector<Route> routes;
    for (int64_t i = 0; i < std::ssize(candidates_); ++i) {
      const Candidate& candidate = candidates_[i];
      if (!candidate.settled)
        routes.push_back(
            {i, candidate.choices[candidate.tried].branch, candidate.encoding.anchors});
    }
    std::ranges::stable_sort(routes, {}, &Route::branch);
    return routes;
  }

  /// A branch's intents by its own head, and by the router too if that scores them.
  std::vector<float> intents_of(const Route& route, std::span<const float> of_head) const {
    std::vector<float> intents(of_head.begin(), of_head.end());
    if (!of_intents_) return intents;
    constexpr float kLeast = 1e-30F;
    const std::span<const float> routed = of_intents_->probabilities.rows(route.utterance);
    const std::span real(intents.data(), network_->branches()[route.branch].intents.size());
    // Together they keep what any "out of domain" leaves them.
    const float share = std::reduce(real.begin(), real.end());
    for (int i = 0; i < std::ssize(real); ++i)
      real[i] = std::sqrt(real[i]) *
                std::sqrt(routed[network_->router().class_of(route.branch, i)] + kLeast);
    const float total = std::max(std::reduce(real.begin(), real.end()), kLeast);
    for (float& intent : real) intent = intent / total * share;
    return intents;
  }

  /// Calibrates the confidence of the answer `best`, and decides whether to reject it.
  void weigh(Prediction& prediction, const Route& route, size_t best) const {
    const Candidate& candidate = candidates_[route.utterance];
    // The domains that refused are out of the running.
    float running = 1;
    for (size_t i = 0; i + 1 < candidate.tried; ++i) running -= candidate.choices[i].probability;
    const float own = candidate.choices[candidate.tried - 1].probability;
    float share = own / std::max({running, own, 1e-30F});
    if (of_intents_) {
      const Router& router = network_->router();
      // A domain that was given has the probability 1.
      share = std::min(
          share, 1 - of_intents_->probabilities.rows(route.utterance)[router.background_class()]);
      prediction.similarity = of_intents_->similarities.rows(
          route.utterance)[router.class_of(route.branch, static_cast<int>(best))];
    }
    prediction.probability = prediction.out_of_domain ? 0 : share * prediction.intent_confidence;
    const std::optional<Calibration>& calibration = model_->spec().calibration;
    if (calibration) {
      prediction.intent_confidence = static_cast<float>(
          calibration->confidence(prediction.probability, prediction.similarity));
      prediction.domain_confidence =
          std::max(prediction.domain_confidence, prediction.intent_confidence);
      prediction.out_of_domain |= is_out_of_scope(prediction.parse.intent);
    }
    const double threshold = routing_->threshold.value_or(calibration ? calibration->threshold : 0);
    prediction.out_of_domain |= prediction.intent_confidence < threshold;
    if (routing_->threshold == 0) prediction.out_of_domain = false;
  }

  void consider(const Route& route, std::span<const float> intents, std::span<const float> tags,
                size_t tag_columns) {
    Candidate& candidate = candidates_[route.utterance];
    const Branch& branch = network_->branches()[route.branch];
    const size_t best =
        std::ranges::max_element(intents.first(branch.intents.size())) - intents.begin();
    const bool refused =
        model_->spec().out_of_domain_label && intents[branch.out_of_domain_label()] > intents[best];
    const Choice choice = candidate.choices[candidate.tried++];
    candidate.settled =
        !refused || candidate.tried == std::min(candidate.choices.size(), kMostTries);
    Prediction& prediction = predictions_[route.utterance];
    if (refused) prediction.refused_by.push_back(branch.name);
    // The first answer is kept even if refused, in case all the others refuse too.
    if (refused && candidate.tried > 1) return;

    const IntentLabel& intent = branch.intents[best];
    float domain_share = 0;
    for (size_t i = 0; i < branch.intents.size(); ++i) {
      if (branch.intents[i].domain == intent.domain) domain_share += intents[i];
    }
    prediction = {
        .parse = {*candidate.text, intent.domain, intent.name,
                  slots_in_code_points(best_slots(tags, tag_columns, branch.slots,
                                                  static_cast<float>(model_->spec().slot_penalty)),
                                       candidate.encoding.words)},
        .domain_confidence = network_->has_router() ? choice.probability : domain_share,
        .intent_confidence = intents[best],
        .out_of_domain = refused || is_blank(candidate.encoding),
        .truncated = candidate.encoding.truncated,
        .refused_by = std::move(prediction.refused_by)};
    weigh(prediction, route, best);
    model_->entity_finder().complete(prediction,
                                     {tags, tag_columns, branch.slots, candidate.encoding.words});
    if (routing_->top_k > 0) add_rankings(prediction, candidate, branch, intents);
  }

  void add_rankings(Prediction& prediction, const Candidate& candidate, const Branch& branch,
                    std::span<const float> probabilities) const {
    std::vector<RankedLabel> intents;
    std::vector<RankedLabel> domains;
    // The best intent has its calibrated confidence, and the others at most what that leaves.
    const float top = std::ranges::max(probabilities.first(branch.intents.size()));
    const float confidence = prediction.intent_confidence;
    const float scale =
        confidence <= top ? confidence / std::max(top, 1e-30F) : (1 - confidence) / (1 - top);
    for (size_t i = 0; i < branch.intents.size(); ++i) {
      const auto& [domain, intent] = branch.intents[i];
      intents.push_back({intent, probabilities[i] == top ? confidence : probabilities[i] * scale});
      if (domains.empty() || domains.back().name != domain) domains.push_back({domain});
      domains.back().confidence += probabilities[i];
    }
    if (network_->has_router()) {
      domains.clear();
      for (const auto [index, probability] : candidate.choices)
        domains.push_back({network_->branches()[index].name, probability});
    }
    prediction.intent_ranking = likeliest(std::move(intents), routing_->top_k);
    for (RankedLabel& domain : domains) {
      if (domain.name == prediction.parse.domain) domain.confidence = prediction.domain_confidence;
    }
    prediction.domain_ranking = likeliest(std::move(domains), routing_->top_k);
  }

  const ShardedNluModel* model_;
  const NluModel* network_;
  const DomainRouting* routing_;
  int mixing_;
  bool retries_heads_only_;

  Tape tape_ = Tape::inference();
  PackingPtr packing_;
  at::Tensor states_;
  std::optional<RoutedIntents> of_intents_;
  /// What each utterance's first choice gave its heads, laid out as `states_` is.
  at::Tensor first_tops_;
  std::vector<Candidate> candidates_;
  std::vector<Prediction> predictions_;
};

}  // namespace

std::vector<Prediction> predict(const ShardedNluModel& model, std::span<const std::string> texts,
                                const DomainRouting& routing,
                                std::span<const std::string> domains) {
  check_mixing(model.spec().architecture, routing.mixing);
  std::vector<Prediction> predictions;
  for (int64_t left_in_group = 1; left_in_group > 0;) {
    Rounds rounds(model, next_batch(model, texts, domains, predictions.size()), routing);
    while (rounds.run()) {
    }
    std::ranges::move(rounds.take_predictions(), std::back_inserter(predictions));
    left_in_group = std::ssize(texts) - std::ssize(predictions);
    model.layout().group().channel().sum({&left_in_group, 1}, "the other ranks' predictions");
  }
  return predictions;
}

}  // namespace modex
