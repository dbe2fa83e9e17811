#pragma once

#include "models/nlu/spec.h"
#include "train/config.h"
#include "train/corpus.h"
#include "train/encoder_source.h"
#include "train/update.h"

namespace modex {

/// The model that a config stands for on a corpus. It takes no memory for weights.
struct Blueprint {
  ModelDescription model;
  /// Where the encoder's weights are. Empty for a scratch one, and when nothing starts from them.
  std::string pretrained;
  std::optional<MinorUpdate> update;
};

// All ranks call these together.
Blueprint find_blueprint(const RunConfig& config, Corpus& corpus, Weights weights);
/// `base` describes the model that the update starts from.
Blueprint update_blueprint(const RunConfig& config, ModelDescription base, MinorUpdate update,
                           Channel& channel);

}  // namespace modex
