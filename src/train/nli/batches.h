#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/run.h"
#include "core/random.h"
#include "train/nli/encoded_split.h"
#include "train/nli/word_dropout.h"

namespace modex {

/// Where a rank's part of `count` items begins. A rank's part may be empty.
inline size_t part_start(size_t count, int rank, int ranks) { return count * rank / ranks; }

/// A batch as one message for each rank.
std::vector<std::string> scatter_pairs(std::span<const EncodedPair> batch, int ranks);

/// The rows from 0 up to `count`, in a random order.
std::vector<int64_t> shuffled_rows(int64_t count, Random random);

/// Makes the global training batches, on a reader's thread. Each follows from the seed and its
/// step.
class NliBatches {
 public:
  NliBatches(EncodedSplit& rows, const TrainConfig& config, uint64_t seed)
      : rows_(&rows),
        batch_size_(config.batch_size),
        word_dropout_(config.word_dropout),
        random_(seed) {}

  int64_t steps_per_epoch() const { return (rows_->size() + batch_size_ - 1) / batch_size_; }
  /// `step` counts from 0. An epoch's last batch is not filled up.
  int64_t size_of(int64_t step) const {
    return std::min(batch_size_, rows_->size() - first_of(step));
  }
  std::vector<EncodedPair> make(const NliStore& store, int64_t step);

 private:
  int64_t first_of(int64_t step) const { return step % steps_per_epoch() * batch_size_; }
  const WordDropout& dropout(const NliStore& store);

  EncodedSplit* rows_;
  int64_t batch_size_;
  double word_dropout_;
  std::optional<WordDropout> dropout_;
  Random random_;
  int64_t shuffled_epoch_ = -1;
  std::vector<int64_t> order_;
};

}  // namespace modex
