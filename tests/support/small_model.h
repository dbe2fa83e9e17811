#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "checkpoint/writer.h"
#include "support/target.h"
#include "train/nlu/partition.h"
#include "train/stepper.h"

namespace modex {

/// By "unit/tensor".
using NamedTensors = std::map<std::string, at::Tensor>;

/// Whether the small models have widths that the tuned CPU kernels take. The usual 24 and 40 reach
/// the general ones.
inline bool& wide_models() {
  static bool wide = false;
  return wide;
}

/// A model in the sizes of tests/reference/small.py. Domain d has d + 1 intents and d slots.
NluSpec small_spec(Architecture architecture = Architecture::kHybrid, int domains = 5);
/// The same Hybrid with 1, 2, 1, 4 and 2 experts.
NluSpec gated_spec(int top_k = 1);
/// Spells words letter by letter.
TokenizerSpec small_tokenizer();

/// Random examples of the given branches of `small_spec()`, with out-of-domain draws.
std::vector<Example> random_examples(uint64_t seed, int count,
                                     const std::vector<int>& branches = {0, 1, 2, 3, 4});

/// What this rank holds, as views. After writing to them, call `round_weights`.
NamedTensors weights_of(const ShardedNluModel& model);
void round_weights(const ShardedNluModel& model);
/// Weights that are large enough to matter, differ between experts, and are alike on any layout.
void scramble(const ShardedNluModel& model);
/// A gradient or a weight is wrong if it is off by 1e-4 of its own norm plus 1e-6 of everything's.
/// In bf16 those are 5e-2 and 2e-3.
void expect_match(const NamedTensors& actual, const NamedTensors& expected);

/// A small model that trains on the batches it is given.
class SmallTrainer {
 public:
  struct Options {
    NluSpec spec = small_spec();
    int replicas = 1;
    int micro_batches = 1;
    double dropout = 0;
    TrainableSet trainable = all_units;
    bool move = true;
    std::vector<int> nodes;
    Target on = target();
    /// By default one unit to a bucket, so that a bucket sent too early would show.
    int64_t bucket_bytes = 1;
    int copies = ParallelConfig::kAuto;
  };
  static constexpr double kLearningRate = 2e-3;

  SmallTrainer(Communicator& world, const Options& options);

  const ShardedNluModel& model() const { return model_; }
  Stepper& stepper() { return stepper_; }

  RankBatch share_of(const std::vector<Example>& batch) const;
  /// A step's summed gradients, before clipping. It leaves them in place, so it must come last.
  NamedTensors gradients(const RankBatch& share);
  NamedTensors gradients(const std::vector<Example>& batch) { return gradients(share_of(batch)); }
  Stepper::Queued queue_step(const RankBatch& share);
  Stepper::Totals step(const RankBatch& share) { return stepper_.read(queue_step(share)); }
  Stepper::Totals step(const std::vector<Example>& batch) { return step(share_of(batch)); }

  /// Fills in the model's description.
  void start_saving(CheckpointWriter& writer, CheckpointWriter::Contents contents);
  GateBalance& balance() { return balance_; }

 private:
  Contribution accumulate(const RankBatch& share);

  Options options_;
  ShardedNluModel model_;
  GateBalance balance_;
  Stepper stepper_;
};

}  // namespace modex
