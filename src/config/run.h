#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "config/checkpoint.h"
#include "config/data.h"
#include "config/model.h"
#include "config/parallel.h"
#include "config/routing.h"
#include "core/enums.h"

namespace modex {

/// Intents and slots, or inference on sentence pairs.
enum class TaskKind : uint8_t { kNlu, kNli };
constexpr auto enum_names(TaskKind /*any*/) { return name_list("nlu", "nli"); }

enum class DeviceKind : uint8_t { kAuto, kCpu, kCuda };
constexpr auto enum_names(DeviceKind /*any*/) { return name_list("auto", "cpu", "cuda"); }

enum class Precision : uint8_t { kAuto, kFp32, kBf16 };
constexpr auto enum_names(Precision /*any*/) { return name_list("auto", "fp32", "bf16"); }

enum class OptimizerKind : uint8_t { kAdamw, kSgd };
constexpr auto enum_names(OptimizerKind /*any*/) { return name_list("adamw", "sgd"); }

struct TrainConfig {
  /// `with_schedule` replaces it, before training starts.
  static constexpr int kAuto = 0;

  int epochs = kAuto;
  /// The fewest that `auto` gives.
  int min_epochs = 20;
  /// Real utterances per step, over all ranks and micro-batches.
  int batch_size = kAuto;
  /// Micro-batches per step. It changes the memory needed, not the result.
  int accumulation_steps = 1;
  OptimizerKind optimizer = OptimizerKind::kAdamw;
  double learning_rate = 1e-4;
  double expert_lr_scale = 1;
  double head_lr_scale = 1;
  /// The share of all steps over which the rate rises. It then falls in a straight line.
  double warmup = 0.1;
  double weight_decay = 0.01;
  /// 0 turns clipping off.
  double clip_norm = 1;
  double slot_loss_weight = 1;
  double balance_loss_weight = 0.1;
  /// The share of pieces that training replaces by the unknown piece.
  double piece_masking = 0;
  /// For pairs: a word that training has this often is hidden half the time, and rarer ones more.
  double word_dropout = 0;
  /// The share of slot values that training replaces by other values of their slot.
  double slot_swaps = 0;
  /// The share of an intent's target that is spread over all intents.
  double label_smoothing = 0;
  /// Whether the intent heads start from a logistic regression on the pretrained encoder.
  bool linear_probe = false;
  /// With fewer rows for each intent, training is gentler: see `for_rows_per_intent`.
  int ample_rows = 0;
  /// Epochs without a gain on dev before training ends; 0 never ends it early.
  int patience = 10;
  // 0 for no such stop.
  int stop_after_steps = 0;
  double stop_after_minutes = 0;
  /// A model or a checkpoint to go on from, in place of the encoder.
  std::string start_from;
  /// Above 0, an update refits only its own domains' rows of the router, and counts the other
  /// domains' utterances this many times.
  double protection = 0;
  /// Where separate classifiers are trained and shared. Empty for a folder within the run's.
  std::string classifiers;
  /// How much a rank may keep of the shared layers' output in a minor update, or of encoded pairs.
  int reuse_megabytes = 1024;
  /// Not a key: `start_from` has been set to the run's own last checkpoint.
  bool resuming = false;
};

struct ReportConfig {
  /// Whether the last evaluation tries prototypes and Gaussians at each shared layer.
  bool layers = false;
};

struct RunConfig {
  TaskKind task = TaskKind::kNlu;
  uint64_t seed = 1;
  DeviceKind device = DeviceKind::kAuto;
  Precision precision = Precision::kAuto;
  DataConfig data;
  ModelConfig model;
  RoutingConfig routing;
  TrainConfig train;
  ParallelConfig parallel;
  CheckpointConfig checkpoint;
  ReportConfig report;
  /// Not keys: what else decides the result, such as the model that an update starts from.
  std::map<std::string, std::string> facts;

  /// `precision`, with `auto` settled for hardware that has bf16 instructions or has none.
  Precision precision_on(bool has_bf16) const {
    if (precision != Precision::kAuto) return precision;
    return has_bf16 && !uses_word_vectors() ? Precision::kBf16 : Precision::kFp32;
  }
  bool uses_word_vectors() const { return task == TaskKind::kNli && model.encoder == "scratch"; }
};

}  // namespace modex
