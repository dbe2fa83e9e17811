#include "train/nli/batches.h"

#include <numeric>
#include <utility>

#include "core/wire.h"

namespace modex {

std::vector<std::string> scatter_pairs(std::span<const EncodedPair> batch, int ranks) {
  std::vector<std::string> messages(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const size_t first = part_start(batch.size(), rank, ranks);
    const size_t count = part_start(batch.size(), rank + 1, ranks) - first;
    wire::append(messages[rank], uint64_t{count});  // As a vector of them begins.
    for (const EncodedPair& pair : batch.subspan(first, count)) wire::append(messages[rank], pair);
  }
  return messages;
}

std::vector<int64_t> shuffled_rows(int64_t count, Random random) {
  std::vector<int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  random.shuffle(rows);
  return rows;
}

// A checkpoint has no counts, so a run that resumes takes them again.
const WordDropout& NliBatches::dropout(const NliStore& store) {
  if (dropout_) return *dropout_;
  constexpr int64_t kBlock = 1024;
  WordDropout counted(word_dropout_);
  for (int64_t first = 0; first < rows_->size(); first += kBlock)
    counted.count(rows_->read(store, rows_->rows_from(first, kBlock)));
  return dropout_.emplace(std::move(counted));
}

std::vector<EncodedPair> NliBatches::make(const NliStore& store, int64_t step) {
  const int64_t epoch = step / steps_per_epoch();
  if (epoch != shuffled_epoch_)
    order_ = shuffled_rows(rows_->size(), random_.fork("order").fork(epoch));
  shuffled_epoch_ = epoch;
  const auto rows = std::span(order_).subspan(first_of(step), size_of(step));
  std::vector<EncodedPair> batch = rows_->read(store, rows);
  const Random of_epoch = random_.fork("examples").fork(epoch);
  for (size_t i = 0; i < rows.size(); ++i) {
    batch[i].key = of_epoch.fork(rows[i]).next();
    if (word_dropout_ > 0) dropout(store).apply(batch[i]);
  }
  return batch;
}

}  // namespace modex
