#include "train/nli/evaluate.h"

#include "core/format.h"
#include "core/log.h"
#include "models/nli/episode.h"
#include "train/nli/batches.h"

namespace modex {

void check_signatures(const RoutingConfig& config, const NliSummary& data, Split split) {
  const std::string& where = data.first_unsigned.at(static_cast<size_t>(split));
  if (config.dispatcher != DispatcherKind::kSignature || where.empty()) return;
  throw InputError(
      "{}: the row has no signature, which routing.dispatcher=signature needs; if the source has "
      "them, name their field with data.signature_key or --signature-key",
      where);
}

void warn_of_unknown_signatures(const NliSpec& spec, const NliTally& tally) {
  int64_t pairs = 0;
  std::vector<std::string> unknown;
  for (const auto& [signature, count] : tally.signatures()) {
    if (!spec.falls_back_for(signature)) continue;
    pairs += count;
    unknown.push_back(signature);
  }
  if (pairs == 0) return;
  note(
      format_text("warning: {} pairs have a signature that training never saw ({}), and go with {}",
                  pairs, listing(unknown), spec.signatures.front()));
}

NliTally evaluate_nli(const NliModel& model, NliService& service, EncodedSplit& rows) {
  const bool has_transformer = model.spec().transformer.has_value();
  const int ranks = service.channel().size();
  const int64_t size = int64_t{has_transformer ? 32 : 256} * ranks;
  NliStream stream(service, Channel::Topic::kEvaluation, (rows.size() + size - 1) / size,
                   [&](const NliStore& store, int64_t batch) {
                     return scatter_pairs(rows.read(store, rows.rows_from(batch * size, size)),
                                          ranks);
                   });
  NliTally tally;
  while (!stream.ended()) {
    const auto batch = wire::decode<std::vector<EncodedPair>>(stream.next());
    if (batch.empty() && !has_transformer) continue;
    const Episode episode(model.network(), batch);
    for (size_t i = 0; i < batch.size(); ++i) {
      tally.add({episode.clusters()[i], episode.path(i), batch[i].signature, batch[i].label,
                 first_best(episode.logits(i))});
    }
  }
  tally.pool(service.channel());
  return tally;
}

}  // namespace modex
