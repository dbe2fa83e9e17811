#pragma once

#include "core/json.h"
#include "run/stages.h"
#include "train/nlu/task.h"

namespace modex {

/// Takes the task back to the run's best model, and scores that. All ranks call it together.
Assessment assess(NluTask& task, NluCorpus& corpus, const RunConfig& config,
                  const Progress& progress, const CheckpointManager& checkpoints);

}  // namespace modex
