#include "infer/predict.h"

#include <algorithm>
#include <iterator>

#include "core/tensors.h"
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

struct Choice {
  int branch = 0;
  float probability = 1;
};

/// An utterance on its way through its choices of branch, best first.
struct Candidate {
  const std::string* text = nullptr;
  Encoding encoding;
  std::vector<Choice> choices;
  size_t tried = 0;
  bool settled = false;
};

std::vector<Choice> ranked(std::span<const float> probabilities) {
  std::vector<Choice> choices;
  for (const float probability : probabilities)
    choices.push_back({static_cast<int>(choices.size()), probability});
  std::ranges::stable_sort(choices, std::greater{}, &Choice::probability);
  return choices;
}

// Bounded in tokens, not texts, so that long texts cannot exhaust memory.
std::vector<Candidate> next_batch(const ShardedModel& model, std::span<const std::string> texts) {
  constexpr size_t kEnoughTokens = 4096;
  std::vector<Candidate> batch;
  for (size_t tokens = 0; batch.size() < texts.size() && tokens < kEnoughTokens;
       tokens += batch.back().encoding.ids.size()) {
    const std::string& text = texts[batch.size()];
    batch.push_back({.text = &text, .encoding = model.encode(text), .choices = {Choice{}}});
  }
  return batch;
}

class Router {
 public:
  Router(const ShardedModel& model, std::vector<Candidate> candidates)
      : model_(&model),
        network_(&model.network()),
        candidates_(std::move(candidates)),
        predictions_(candidates_.size()) {
    TokenBatch::Builder builder;
    for (const Candidate& candidate : candidates_) builder.add(candidate.encoding.ids);
    batch_ = builder.build(model.device());
    states_ = network_->trunk(pass_, batch_);
    if (!network_->has_router()) return;
    const HostMatrix routing(network_->router_logits(pass_, states_, batch_.packing).softmax(1));
    for (size_t i = 0; i < candidates_.size(); ++i)
      candidates_[i].choices = ranked(routing.rows(i));
  }

  /// Tries each pending utterance's next choice. False once no rank of the group has one pending.
  bool run_round() {
    const std::vector<Route> routes = pending_routes();
    int64_t pending = std::ssize(routes);
    const Layout& layout = model_->layout();
    layout.group().channel().sum({&pending, 1}, "the other ranks' routes");
    if (pending == 0) return false;

    const RoutedBatch routed(*batch_.packing, routes, network_->branches().size());
    std::optional<ExchangePlan> plan;
    if (!network_->has_gates())
      plan = ExchangePlan::negotiate(layout, routed.token_counts, model_->device());
    const at::Tensor top =
        network_->branch(pass_, states_, routed, {&layout, plan ? &*plan : nullptr});
    layout.group().drain();
    const HostMatrix intents(network_->intent_logits(pass_, top, routed).softmax(1));
    const HostMatrix tags(network_->slot_logits(pass_, top, routed).log_softmax(1));
    size_t word = 0;
    for (size_t r = 0; r < routes.size(); word += routes[r++].words.size()) {
      consider(routes[r], intents.rows(r), tags.rows(word, routes[r].words.size()), tags.columns);
    }
    return true;
  }

  std::vector<Prediction> take_predictions() { return std::move(predictions_); }

 private:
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

  void consider(const Route& route, std::span<const float> intents, std::span<const float> tags,
                size_t tag_columns) {
    Candidate& candidate = candidates_[route.utterance];
    const Branch& branch = network_->branches()[route.branch];
    const size_t best =
        std::ranges::max_element(intents.first(branch.intents.size())) - intents.begin();
    const bool refused =
        model_->spec().out_of_domain_label && intents[branch.out_of_domain_label()] > intents[best];
    const Choice choice = candidate.choices[candidate.tried++];
    candidate.settled = !refused || candidate.tried == candidate.choices.size();
    // The first answer is kept even if refused, in case all the others refuse too.
    if (refused && candidate.tried > 1) return;

    const IntentLabel& intent = branch.intents[best];
    float domain_share = 0;
    for (size_t i = 0; i < branch.intents.size(); ++i) {
      if (branch.intents[i].domain == intent.domain) domain_share += intents[i];
    }
    predictions_[route.utterance] = {
        .parse = {*candidate.text, intent.domain, intent.name,
                  slots_in_code_points(best_slots(tags, tag_columns, branch.slots),
                                       candidate.encoding.words)},
        .domain_confidence = network_->has_router() ? choice.probability : domain_share,
        .intent_confidence = intents[best],
        .out_of_domain = refused,
        .truncated = candidate.encoding.truncated};
  }

  const ShardedModel* model_;
  const NluModel* network_;

  Pass pass_ = Pass::inference();
  TokenBatch batch_;
  at::Tensor states_;
  std::vector<Candidate> candidates_;
  std::vector<Prediction> predictions_;
};

}  // namespace

std::vector<Prediction> predict(const ShardedModel& model, std::span<const std::string> texts) {
  std::vector<Prediction> predictions;
  for (int64_t left_in_group = 1; left_in_group > 0;) {
    Router router(model, next_batch(model, texts.subspan(predictions.size())));
    while (router.run_round()) {
    }
    std::ranges::move(router.take_predictions(), std::back_inserter(predictions));
    left_in_group = std::ssize(texts) - std::ssize(predictions);
    model.layout().group().channel().sum({&left_in_group, 1}, "the other ranks' predictions");
  }
  return predictions;
}

}  // namespace modex
