#pragma once

#include "data/service.h"
#include "data/survey.h"
#include "models/nlu/spec.h"
#include "train/config.h"
#include "train/encoder_source.h"

namespace modex {

/// What a config stands for: its data, checked and surveyed, and the model to train on them. It
/// takes no memory for weights. All ranks build it together.
struct Setup {
  Setup(const RunConfig& config, Channel& channel, Weights weights);

  DatasetService service;
  StoreSummary data;
  /// Only on rank 0.
  Survey survey;
  EncoderSource encoder;
  ModelSpec spec;
};

}  // namespace modex
