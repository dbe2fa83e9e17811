#pragma once

#include "run/nlu/job.h"
#include "train/nlu/task.h"

namespace modex {

/// Trains the separate classifier of `task`'s model as a run of its own, unless that has been done
/// already, and puts it into the model. Returns the exit status: not 0 if it was stopped. All ranks
/// call it together.
int provide_classifier(const RunContext& run, const NluJob& job, const std::string& pretrained,
                       NluTask& task);

}  // namespace modex
