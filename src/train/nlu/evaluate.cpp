#include "train/nlu/evaluate.h"

#include "data/service/scatter.h"
#include "infer/nlu/scoring.h"
#include "text/out_of_scope.h"

namespace modex {
namespace {

struct AnsweredRows {
  std::vector<Utterance> gold;
  std::vector<Prediction> predictions;
  static auto fields(auto& self) { return std::tie(self.gold, self.predictions); }
};

// The ranks took the rows in turn.
void report_in_order(Channel& channel, const AnsweredRows& own, const Evaluation& evaluation) {
  const std::vector<AnsweredRows> ranks = channel.gather(own, "the predictions");
  for (size_t turn = 0; turn < own.gold.size(); ++turn) {
    for (const auto& [gold, predictions] : ranks) {
      if (turn < gold.size()) evaluation.on_row(gold[turn], predictions[turn]);
    }
  }
}

}  // namespace

Scores evaluate(const ShardedNluModel& model, NluService& service, const Evaluation& evaluation) {
  Scorer scorer;
  RejectionScorer rejections;
  const auto score = [&](std::span<const Utterance> gold) {
    std::vector<std::string> texts;
    std::vector<std::string> domains;
    for (const Utterance& row : gold) {
      texts.push_back(row.text);
      if (evaluation.true_domain) domains.push_back(row.domain);
    }
    const std::vector<Prediction> predictions = predict(model, texts, evaluation.routing, domains);
    for (size_t i = 0; i < gold.size(); ++i) {
      scorer.add(gold[i], predictions[i].parse);
      rejections.add(gold[i], predictions[i]);
      if (is_out_of_scope(gold[i].intent)) continue;
      const Judgement judgement = judge(gold[i], predictions[i]);
      if (evaluation.breakdown != nullptr)
        evaluation.breakdown->add(gold[i], predictions[i], judgement.exact);
      if (evaluation.evidence != nullptr)
        evaluation.evidence->push_back(Evidence::of(predictions[i], judgement.intent_right));
    }
    if (evaluation.on_row)
      report_in_order(service.channel(), {{gold.begin(), gold.end()}, predictions}, evaluation);
  };
  for (const Split split : kSplits) {
    if (evaluation.all_splits || split == evaluation.split)
      scatter_rows(service, {split, evaluation.domains}, score);
  }
  scorer.sum_over(service.channel());
  if (evaluation.breakdown != nullptr) evaluation.breakdown->gather(service.channel());
  Scores scores = scorer.scores();
  if (evaluation.evidence == nullptr) {
    rejections.sum_over(service.channel());
    std::ranges::copy(rejections.metrics(), std::back_inserter(scores.metrics));
  }
  if (model.spec().is_classifier())
    std::erase_if(scores.metrics,
                  [](const Scores::Metric& metric) { return metric.name != "domain_accuracy"; });
  return scores;
}

}  // namespace modex
