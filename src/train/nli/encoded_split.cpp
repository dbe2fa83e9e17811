#include "train/nli/encoded_split.h"

#include <numeric>

namespace modex {

std::vector<int64_t> EncodedSplit::rows_from(int64_t first, int64_t count) const {
  std::vector<int64_t> rows(std::min(count, size_ - first));
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

// Reading in order is many times as fast as at random.
void EncodedSplit::keep_first_rows(const NliStore& store) {
  constexpr int64_t kBlock = 1024;
  while (room_ > 0 && std::ssize(kept_) < size_) {
    for (const Pair& pair : store.read(split_, rows_from(std::ssize(kept_), kBlock))) {
      const EncodedPair& kept = kept_.emplace_back(model_->encode(pair));
      room_ -= static_cast<int64_t>(
          sizeof kept + (sizeof(int32_t) * (kept.premise.capacity() + kept.hypothesis.capacity())));
    }
  }
}

std::vector<EncodedPair> EncodedSplit::read(const NliStore& store, std::span<const int64_t> rows) {
  keep_first_rows(store);
  const auto is_missing = [&](int64_t row) { return row >= std::ssize(kept_); };
  std::vector<int64_t> missing;
  std::ranges::copy_if(rows, std::back_inserter(missing), is_missing);
  const std::vector<Pair> read =
      missing.empty() ? std::vector<Pair>() : store.read(split_, missing);
  std::vector<EncodedPair> pairs;
  pairs.reserve(rows.size());
  for (size_t next = 0; const int64_t row : rows)
    pairs.push_back(is_missing(row) ? model_->encode(read[next++]) : kept_[row]);
  return pairs;
}

}  // namespace modex
