#include "train/evaluate.h"

#include "infer/predict.h"
#include "infer/scoring.h"

namespace modex {

Scores evaluate(const ShardedModel& model, DatasetService& service, Split split, int64_t rows) {
  constexpr int64_t kRowsPerRank = 256;
  const int ranks = service.channel().size();
  const int64_t batch_rows = kRowsPerRank * ranks;
  const int64_t batches = (rows + batch_rows - 1) / batch_rows;
  BatchStream stream(service, Channel::Topic::kEvaluation, batches,
                     [=](const Store& store, int64_t batch) {
                       std::vector<std::vector<Utterance>> parts(ranks);
                       size_t dealt = 0;
                       for (Utterance& utterance :
                            store.read_range(split, batch * batch_rows, (batch + 1) * batch_rows)) {
                         parts[dealt++ % ranks].push_back(std::move(utterance));
                       }
                       return wire::encode_each(parts);
                     });

  Scorer scorer;
  for (int64_t batch = 0; batch < batches; ++batch) {
    const auto gold = wire::decode<std::vector<Utterance>>(stream.next());
    std::vector<std::string> texts(gold.size());
    std::ranges::transform(gold, texts.begin(), &Utterance::text);
    const std::vector<Prediction> predictions = predict(model, texts);
    for (size_t i = 0; i < gold.size(); ++i) scorer.add(gold[i], predictions[i].parse);
  }
  scorer.sum_over(service.channel());
  return scorer.scores();
}

}  // namespace modex
