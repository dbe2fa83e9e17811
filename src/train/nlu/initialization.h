#pragma once

#include "config/run.h"
#include "models/nlu/spec.h"
#include "train/encoder_source.h"
#include "train/nlu/corpus.h"
#include "train/nlu/update.h"

namespace modex {

/// The model that a config stands for on a corpus. It takes no memory for weights.
struct NluInitialization {
  NluDescription model;
  /// Where the encoder's weights are. Empty for a scratch one, and when nothing starts from them.
  std::string pretrained;
  std::optional<MinorUpdate> update;
};

// All ranks call these together.
NluInitialization find_initialization(const RunConfig& config, NluCorpus& corpus, Weights weights);
/// `base` describes the model that the update starts from.
NluInitialization update_initialization(const RunConfig& config, NluDescription base,
                                        MinorUpdate update, Channel& channel);

/// Throws an InputError if much of a trained domain's text is unknown to the tokenizer. Only on
/// rank 0.
void check_encoder_reads(const NluInitialization& initialization, const NluCorpus& corpus);

}  // namespace modex
