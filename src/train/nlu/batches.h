#pragma once

#include <optional>
#include <span>
#include <vector>

#include "config/run.h"
#include "core/random.h"
#include "data/service/nlu_store.h"
#include "models/nlu/spec.h"
#include "text/encoding.h"
#include "train/nlu/slot_values.h"
#include "train/nlu/update.h"

namespace modex {

/// An utterance, ready to train on.
struct Example {
  /// As an intent: nonsense, which only the router sees.
  static constexpr int32_t kBackground = -1;

  std::vector<int32_t> ids;
  std::vector<Anchor> words;
  std::vector<int32_t> tags;
  int32_t branch = 0;
  int32_t intent = 0;
  /// The other branches that see it too, labelled "out of domain".
  std::vector<int32_t> foreign_branches;
  uint64_t dropout_seed = 0;
  /// Set if only the foreign branches see it.
  bool borrowed = false;

  /// Its own branch, then the foreign ones.
  std::vector<int32_t> routes() const;

  static auto fields(auto& self) {
    return std::tie(self.ids, self.words, self.tags, self.branch, self.intent,
                    self.foreign_branches, self.dropout_seed, self.borrowed);
  }
};

/// For each example, gives its branch `ratio` examples of other domains from the same batch, so
/// that the shared layers run once for both uses.
void draw_out_of_domain(std::span<Example> examples, double ratio, Random random);

/// Makes each step's global batch from the seed and the step alone.
class BatchMaker {
 public:
  /// With an `update`, which must outlive it, batches have only its domains' rows, and borrow their
  /// out-of-domain examples from its samples.
  BatchMaker(const RunConfig& config, const NluSpec& spec, const Tokenizer& tokenizer, int64_t rows,
             const MinorUpdate* update = nullptr);

  int64_t steps_per_epoch() const { return (rows_ + train_.batch_size - 1) / train_.batch_size; }
  /// `step` counts from 0.
  std::vector<Example> make(const NluStore& store, int64_t step);

 private:
  std::span<const int64_t> rows_of(const NluStore& store, int64_t step);
  void borrow_out_of_domain(std::vector<Example>& examples, const MinorUpdate& update,
                            Random random) const;
  void add_nonsense(std::vector<Example>& examples, std::span<const Utterance> rows,
                    Random random) const;
  void mask_tokens(std::vector<int32_t>& ids, Random& random) const;
  Example example_of(const Utterance& utterance, Random random);

  TrainConfig train_;
  double ood_ratio_;
  bool adds_nonsense_;
  Random random_;
  std::vector<Branch> branches_;
  int64_t longest_sequence_;
  const Tokenizer* tokenizer_;
  int64_t rows_;
  const MinorUpdate* update_;
  int64_t shuffled_epoch_ = -1;
  std::vector<int64_t> order_;
  std::optional<SlotValues> slot_values_;
  bool truncation_noted_ = false;
};

}  // namespace modex
