#include "data/service/scatter.h"

namespace modex {

void scatter_rows(NluService& service, const Scatter& scatter,
                  const std::function<void(std::span<const Utterance>)>& visit) {
  constexpr int64_t kRowsPerRank = 256;
  const int ranks = service.channel().size();
  const int64_t batch_rows = kRowsPerRank * ranks;
  std::vector<int64_t> rows;
  if (service.reads_here())
    rows = service
               .submit([&](const NluStore& store) {
                 return store.rows_of(scatter.split, scatter.domains);
               })
               .get();
  const int64_t count = service.channel().from_root("the rows", [&] { return std::ssize(rows); });

  const auto produce = [&](const NluStore& store, int64_t batch) {
    const int64_t begin = batch * batch_rows;
    std::vector<std::vector<Utterance>> parts(ranks);
    int turn = 0;
    for (Utterance& row : store.read(
             scatter.split, std::span(rows).subspan(begin, std::min(batch_rows, count - begin)))) {
      const int rank = scatter.rank_of ? scatter.rank_of(row) : turn++ % ranks;
      parts[rank].push_back(std::move(row));
    }
    return wire::encode_each(parts);
  };
  NluStream stream(service, Channel::Topic::kEvaluation, (count + batch_rows - 1) / batch_rows,
                   produce);
  while (!stream.ended()) visit(wire::decode<std::vector<Utterance>>(stream.next()));
}

}  // namespace modex
