#pragma once

#include <span>
#include <vector>

#include "data/service/nli_store.h"
#include "infer/nli/model.h"

namespace modex {

/// A split's rows as a model takes them, on a reader's thread. It keeps the first ones, in up to
/// `reuse_bytes`, so that later epochs need not read them again.
class EncodedSplit {
 public:
  EncodedSplit(const NliModel& model, const NliSummary& data, Split split, int64_t reuse_bytes)
      : model_(&model), split_(split), size_(data.rows[split]), room_(reuse_bytes) {}

  int64_t size() const { return size_; }
  /// The given distinct rows, in the given order.
  std::vector<EncodedPair> read(const NliStore& store, std::span<const int64_t> rows);
  /// Up to `count` rows in a row.
  std::vector<int64_t> rows_from(int64_t first, int64_t count) const;

 private:
  void keep_first_rows(const NliStore& store);

  const NliModel* model_;
  Split split_;
  int64_t size_;
  int64_t room_;
  std::vector<EncodedPair> kept_;
};

}  // namespace modex
