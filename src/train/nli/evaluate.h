#pragma once

#include "data/service/service.h"
#include "train/nli/encoded_split.h"
#include "train/nli/tally.h"

namespace modex {

/// Throws an InputError, with the row's file and line, if the dispatcher needs a signature that a
/// row of the split lacks.
void check_signatures(const RoutingConfig& config, const NliSummary& data, Split split);

/// If the dispatcher had to fall back for some of the pairs.
void warn_of_unknown_signatures(const NliSpec& spec, const NliTally& tally);

/// Sends each row greedily through the model, on one rank. All ranks call it
/// together, and get the same result.
NliTally evaluate_nli(const NliModel& model, NliService& service, EncodedSplit& rows);

}  // namespace modex
