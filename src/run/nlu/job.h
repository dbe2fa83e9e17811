#pragma once

#include <functional>
#include <optional>

#include "run/stages.h"
#include "train/nlu/initialization.h"

namespace modex {

// Taking a run of intents and slots from wherever it is to its end. All ranks call these together.

struct NluJob : Job {
  NluCorpus* corpus = nullptr;
  /// It is given `config`, with `train.start_from` set if the run has a checkpoint.
  std::function<NluInitialization(const RunConfig&)> plan;
  /// Those that an epoch goes through, if not all of the corpus's.
  std::optional<int64_t> rows;
  /// That of the model's separate classifier, if it differs from `config`.
  std::optional<RunConfig> classifier_config;
};

/// Trains all of a model. `corpus` must outlive it.
NluJob major_job(const RunConfig& config, const std::filesystem::path& out, NluCorpus& corpus);

/// Returns the exit status.
int run_job(const RunContext& run, NluJob job, RunFolder* folder);

}  // namespace modex
