#pragma once

#include "models/nlu/spec.h"
#include "train/config.h"
#include "train/corpus.h"
#include "train/encoder_source.h"

namespace modex {

/// The model that a config stands for on a corpus. It takes no memory for weights.
struct Blueprint {
  ModelSpec spec;
  TokenizerSpec tokenizer;
  /// Where the encoder's weights are. Empty for a scratch one, and with `train.start_from`.
  std::string pretrained;
};

/// All ranks call it together.
Blueprint find_blueprint(const RunConfig& config, Corpus& corpus, Weights weights);

}  // namespace modex
