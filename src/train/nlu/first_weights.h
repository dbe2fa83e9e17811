#pragma once

#include "infer/nlu/sharded_model.h"
#include "train/nlu/update.h"

namespace modex {

/// From the seed, and from the folder `pretrained` unless that is empty.
void set_first_weights(const ShardedNluModel& model, uint64_t seed, const std::string& pretrained,
                       const UnitSet& units = all_units);

/// The weights of the update's base. A label or a domain keeps its rows in the heads and the
/// router, wherever those now are, and what is new gets first weights.
void inherit_weights(const ShardedNluModel& model, const MinorUpdate& update, uint64_t seed,
                     const std::string& pretrained);

}  // namespace modex
