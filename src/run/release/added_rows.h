#pragma once

#include <optional>

#include "infer/nlu/saved_model.h"
#include "parallel/device_context.h"
#include "train/nlu/corpus.h"

namespace modex {

/// The corpus of `update --add`: the data's rows, and the model's samples of the same domains,
/// which stand in for all that those know. Its statistics count the rows that the samples stand
/// for. Null if the model has all the rows already. All ranks call it together.
std::unique_ptr<NluCorpus> corpus_with_samples(const SavedModel& base, const DataConfig& data,
                                               const std::vector<std::string>& removed_intents,
                                               const DeviceContext& context);

}  // namespace modex
