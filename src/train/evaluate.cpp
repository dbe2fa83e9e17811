#include "train/evaluate.h"

#include "data/deal.h"
#include "infer/scoring.h"

namespace modex {

Scores evaluate(const ShardedModel& model, DatasetService& service, const Evaluation& evaluation) {
  Scorer scorer;
  deal_rows(service, {evaluation.split, evaluation.domains}, [&](std::span<const Utterance> gold) {
    std::vector<std::string> texts;
    std::vector<std::string> domains;
    for (const Utterance& row : gold) {
      texts.push_back(row.text);
      if (evaluation.true_domain) domains.push_back(row.domain);
    }
    const std::vector<Prediction> predictions = predict(model, texts, evaluation.routing, domains);
    for (size_t i = 0; i < gold.size(); ++i) {
      const bool exact = scorer.add(gold[i], predictions[i].parse);
      if (evaluation.breakdown != nullptr)
        evaluation.breakdown->add(gold[i], predictions[i], exact);
    }
  });
  scorer.sum_over(service.channel());
  if (evaluation.breakdown != nullptr) evaluation.breakdown->gather(service.channel());
  Scores scores = scorer.scores();
  if (model.spec().is_classifier())
    std::erase_if(scores.metrics,
                  [](const Scores::Metric& metric) { return metric.name != "domain_accuracy"; });
  return scores;
}

}  // namespace modex
