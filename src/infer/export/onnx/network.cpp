#include "infer/export/onnx/network.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <optional>

#include "infer/export/onnx/experts.h"
#include "infer/nlu/predict.h"
#include "kernels/tensors.h"
#include "models/encoders/families.h"
#include "text/out_of_scope.h"
#include "text/tags.h"

namespace modex::onnx {
namespace {

constexpr double kTiny = 1e-30;

/// One branch's answer to each text. All are [texts, 1], but the tags.
struct Attempt {
  /// Among all branches' intents.
  Value intent;
  Value confidence;
  Value refused;
  Value tags;  // [texts, words, most tags]
};

bool is_shared(const Unit& unit) { return !unit.branch && !is_of_classifier(unit); }

/// Each branch's heads, as large as the largest. "Out of domain" is the last intent of each.
std::vector<NamedTensors> head_sets(const ShardedNluModel& model, int64_t intents) {
  const std::vector<Branch>& branches = model.network().branches();
  size_t slots = 0;
  for (const Branch& branch : branches) slots = std::max(slots, branch.slots.size());
  std::vector<NamedTensors> sets;
  for (const Branch& branch : branches) {
    NamedTensors& set = sets.emplace_back(tensors_of(
        model.registry(),
        [name = heads_unit_name(branch)](const Unit& unit) { return unit.name == name; }));
    pad_map(set, "slots", static_cast<int64_t>(tag_count(slots)));
    pad_map(set, "intent", intents + 1);
    const int64_t own = std::ssize(branch.intents);
    for (const char* name : {"intent.weight", "intent.bias"})
      set[name] = at::cat({set[name].slice(0, 0, own), set[name].slice(0, own).roll(-1, 0)});
  }
  return sets;
}

class NetworkGraph {
 public:
  NetworkGraph(Graph& graph, const ShardedNluModel& model)
      : graph_(&graph),
        model_(&model),
        spec_(&model.spec()),
        ids_(graph.input("input_ids", Type::kInt64, {"texts", "tokens"})),
        mask_(graph.input("attention_mask", Type::kInt64, {"texts", "tokens"})),
        word_tokens_(graph.input("word_tokens", Type::kInt64, {"texts", "words"})),
        word_shifts_(graph.input("word_shifts", Type::kInt64, {"texts", "words"})),
        shared_tensors_(tensors_of(model.registry(), is_shared)),
        shared_(graph, {shared_tensors_}),
        encoder_(spec_->encoder, shared_tensors_, ids_, mask_),
        most_intents_(std::ssize(
            std::ranges::max(branches(), {}, [](const Branch& one) { return one.intents.size(); })
                .intents)),
        heads_(graph, head_sets(model, most_intents_)) {}

  void add_outputs() {
    const Value states = encoder_.layers(Weights(shared_), spec_->shared_layers);
    route(states);
    const Attempt answer = first_to_accept(states);
    Value rejected = op("Or", {answer.refused, blank()});
    if (const std::optional<Calibration>& calibration = spec_->calibration) {
      Integers out_of_scope;
      for (const Branch& branch : branches()) {
        for (const IntentLabel& intent : branch.intents)
          out_of_scope.push_back(is_out_of_scope(intent.name) ? 1 : 0);
      }
      rejected = op(
          "Or", {rejected,
                 cast(op("Gather", {graph_->integers(out_of_scope), answer.intent}), Type::kBool)});
      rejected =
          op("Or",
             {rejected, op("Less", {answer.confidence, graph_->number(calibration->threshold)})});
    }
    graph_->output("intent", select(answer.intent, 1, 0), Type::kInt64, {"texts"});
    graph_->output("confidence", select(answer.confidence, 1, 0), Type::kFloat, {"texts"});
    graph_->output("out_of_domain", select(rejected, 1, 0), Type::kBool, {"texts"});
    graph_->output("tag_scores", answer.tags, Type::kFloat, {"texts", "words", "tags"});
  }

 private:
  const std::vector<Branch>& branches() const { return model_->network().branches(); }
  int64_t tries() const {
    return spec_->out_of_domain_label ? std::min<int64_t>(kMostTries, std::ssize(branches())) : 1;
  }
  /// A text has no token between the first and the last, or no word.
  Value blank() const {
    return op("Or", {op("LessOrEqual", {sum(mask_, 1), graph_->integer(2)}),
                     op("Less", {slice(word_tokens_, 1, 0, 1), graph_->integer(0)})});
  }

  /// [texts, 1, width]
  Value router_input(const Value& shared_states) const {
    const EncoderShape& shape = spec_->encoder;
    Value states = shared_states;
    if (spec_->has_classifier()) {
      const NamedTensors tensors = tensors_of(model_->registry(), is_of_classifier);
      WeightSets own(*graph_, {tensors});
      states = (spec_->frozen_embeddings ? encoder_ : Encoder(shape, tensors, ids_, mask_))
                   .layers(Weights(own), shape.layers);
    }
    return encoder_.pool(describe(shape.family).pre_norm
                             ? standardize(states, shape.width, shape.norm_epsilon)
                             : states);
  }

  Value router_logits(const Value& pooled) {
    if (!spec_->routes_by_statistics())
      return select(Weights(shared_).linear("router", pooled), 1, 0);
    const at::Tensor& means = shared_tensors_.at("router.means");
    const Value offsets = pooled - graph_->constant(means);
    if (spec_->router == RouterKind::kPrototype)
      return select(sum(offsets * offsets, 2), 2, 0) * -1;
    // At its own mean, a Gaussian's logit has only its constant part.
    const at::Tensor& variances = shared_tensors_.at("router.variances");
    const at::Tensor zeros = at::zeros(means.sizes());
    const at::Tensor peaks = mixture_logits(zeros.slice(0, 0, 1), zeros, variances, spec_->domains);
    return (select(sum(offsets * offsets / graph_->constant(variances), 2), 2, 0) * -0.5) +
           graph_->constant(peaks);
  }

  /// Ranks the branches.
  void route(const Value& states) {
    if (!model_->network().has_router()) {
      choices_ = slice(ids_, 1, 0, 1) * graph_->integer(0);
      chances_ = cast(choices_, Type::kFloat) + 1;
      return;
    }
    const Router& router = model_->network().router();
    const Value pooled = router_input(states);
    const Value logits = router_logits(pooled);
    Value domains = classes_ = op("Softmax", {logits});
    if (router.scores_intents()) {
      Integers of_domain;
      for (int domain = 0; domain < std::ssize(branches()); ++domain) {
        for (int place = 0; place < most_intents_; ++place) {
          const bool real = place < std::ssize(branches()[domain].intents);
          of_domain.push_back(real ? router.class_of(domain, place) : router.background_class());
        }
      }
      const at::Tensor table = to_tensor(of_domain, at::kCPU).view({-1, most_intents_});
      classes_of_branch_ = graph_->constant(table);
      const Value real = graph_->constant(table.ne(router.background_class()).to(at::kFloat));
      domains =
          select(sum(op("Gather", {classes_, classes_of_branch_}, {{"axis", 1}}) * real, 2), 2, 0);
      const double longest_row = spec_->calibration.value_or(Calibration{}).longest_row;
      const Value length = select(op("ReduceL2", {pooled}, {{"axes", Integers{2}}}), 1, 0);
      similarities_ = logits / graph_->constant(router.row_divisors(longest_row)) /
                      at_least(length, Router::kShortest);
    }
    const int64_t count = std::min(tries() + spec_->mixing - 1, std::ssize(branches()));
    const std::vector<Value> ranked =
        graph_->node("TopK", {domains, graph_->integers({count})}, {}, 2);
    chances_ = ranked[0];
    choices_ = ranked[1];
  }

  /// The branch that is tried and the next ones, by their probabilities among themselves.
  std::vector<Share> mixture_from(int64_t tried) const {
    const int64_t count = std::min<int64_t>(spec_->mixing, std::ssize(branches()) - tried);
    const at::Tensor least = at::zeros({count});
    least[0].fill_(kTiny);
    const Value chances = slice(chances_, 1, tried, tried + count) + graph_->constant(least);
    const Value weights = unsqueeze(chances / sum(chances, 1), 2);
    std::vector<Share> mixture;
    mixture.reserve(count);
    for (int64_t i = 0; i < count; ++i)
      mixture.push_back({select(choices_, 1, tried + i), slice(weights, 1, i, i + 1)});
    return mixture;
  }

  /// Every try runs for every text. The first answer is kept if all refuse.
  Attempt first_to_accept(const Value& states) {
    std::optional<ExpertLayers> experts;
    if (spec_->has_experts()) experts.emplace(*graph_, *model_, encoder_, shared_);
    Value top = experts ? (*experts)(states, mixture_from(0)) : states;
    Attempt kept = attempt(0, top);
    for (int64_t tried = 1; tried < tries(); ++tried) {
      if (experts && spec_->fallback != Fallback::kHeads)
        top = (*experts)(states, mixture_from(tried));
      const Attempt next = attempt(tried, top);
      const Value better = op("And", {kept.refused, op("Not", {next.refused})});
      kept = {.intent = op("Where", {better, next.intent, kept.intent}),
              .confidence = op("Where", {better, next.confidence, kept.confidence}),
              .refused = op("And", {kept.refused, next.refused}),
              .tags = op("Where", {unsqueeze(better, 2), next.tags, kept.tags})};
    }
    return kept;
  }

  Attempt attempt(int64_t tried, const Value& top) {
    const Value branch = select(choices_, 1, tried);
    const Weights heads(heads_, branch);
    const Value of_head = op("Softmax", {select(heads.linear("intent", encoder_.pool(top)), 1, 0)});
    Value intents = slice(of_head, 1, 0, most_intents_);
    Value classes;
    if (scores_intents()) {
      classes = op("Gather", {classes_of_branch_, branch});
      const Value joint = op("Sqrt", {intents}) * op("Sqrt", {pick(classes_, classes) + kTiny});
      intents = joint / at_least(sum(joint, 1), kTiny) * sum(intents, 1);
    }
    const Value best = op("ArgMax", {intents}, {{"axis", 1}});
    Integers firsts = {0};
    for (const Branch& one : branches()) firsts.push_back(firsts.back() + std::ssize(one.intents));
    Attempt answer{.intent = best + unsqueeze(op("Gather", {graph_->integers(firsts), branch}), 1),
                   .confidence = pick(intents, best),
                   .tags = op("LogSoftmax", {heads.linear("slots", word_states(top))})};
    answer.refused =
        op("Greater", {slice(of_head, 1, most_intents_, most_intents_ + 1), answer.confidence});
    if (const std::optional<Calibration>& calibration = spec_->calibration) {
      const Value counts = cast(op("Not", {op("Or", {answer.refused, blank()})}), Type::kFloat);
      answer.confidence = calibrated(
          *calibration, share_of(tried) * answer.confidence * counts,
          scores_intents() ? pick(similarities_, pick(classes, best)) : graph_->number(0));
    }
    return answer;
  }

  bool scores_intents() const { return spec_->router == RouterKind::kIntents; }

  /// A branch's probability, once those that refused are out of the running.
  Value share_of(int64_t tried) const {
    const Value own = slice(chances_, 1, tried, tried + 1);
    const Value running = tried > 0 ? 1 - sum(slice(chances_, 1, 0, tried), 1) : graph_->number(1);
    Value share = own / at_least(op("Max", {running, own}), kTiny);
    if (!scores_intents()) return share;
    const int64_t background = model_->network().router().background_class();
    return op("Min", {share, 1 - slice(classes_, 1, background, background + 1)});
  }

  static Value calibrated(const Calibration& calibration, const Value& probability,
                          const Value& similarity) {
    const Value odds =
        at_least(probability, kLeastProbability) / at_least(1 - probability, kLeastProbability);
    Value right = op("Sigmoid", {(op("Log", {odds}) * calibration.slope) + calibration.intercept});
    if (calibration.similarity_range <= 0) return right;
    return right * op("Sigmoid", {(similarity + -calibration.similarity_edge) *
                                  (1 / calibration.similarity_range)});
  }

  /// [texts, words, width]: each word's first token, rolled left by its shift.
  Value word_states(const Value& top) const {
    const int64_t width = spec_->encoder.width;
    const Value columns =
        op("Mod", {unsqueeze(word_shifts_, 2) + graph_->constant(at::arange(width, at::kLong)),
                   graph_->integer(width)});
    return pick(op("GatherND", {top, unsqueeze(word_tokens_, 2)}, {{"batch_dims", 1}}), columns);
  }

  Graph* graph_;
  const ShardedNluModel* model_;
  const NluSpec* spec_;
  Value ids_;
  Value mask_;
  Value word_tokens_;
  Value word_shifts_;
  NamedTensors shared_tensors_;
  WeightSets shared_;
  Encoder encoder_;
  int64_t most_intents_;
  WeightSets heads_;
  // [texts, branches that may be used]: the likeliest first.
  Value choices_;
  Value chances_;
  // [texts, the router's classes]
  Value classes_;
  Value similarities_;
  Value classes_of_branch_;  // [branches, most_intents_]
};

}  // namespace

void add_network(Graph& graph, const ShardedNluModel& model) {
  NetworkGraph(graph, model).add_outputs();
}

}  // namespace modex::onnx
