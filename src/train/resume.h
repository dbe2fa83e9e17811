#pragma once

#include "checkpoint/manager.h"
#include "train/optimizer.h"
#include "train/progress.h"
#include "train/task.h"

namespace modex {

/// What a checkpoint keeps of the loop and its task.
nlohmann::ordered_json training_state(const Progress& progress, const Task& task);

/// Takes the task and the optimizer to where `config.start_from` was, if that is a checkpoint. The
/// task has its weights already. When resuming, it also brings back the best model of that time.
/// All ranks call it together.
Progress resume(Task& task, AdamW& optimizer, const TrainConfig& config,
                const CheckpointManager& checkpoints);

}  // namespace modex
