#pragma once

#include "core/json.h"
#include "infer/prediction.h"

namespace modex {

/// Rasa's layout: `entity`, `value`, `start`, `end` and any `role` and `group` for each slot.
Json entities_to_json(const Utterance& parse);
/// `domain`, `intent` and `entities`.
Json labels_to_json(const Utterance& parse);
/// What `to_json_line` writes.
Json prediction_to_json(const Prediction& prediction);
/// What SLURP's scorer reads, but for the key that names the utterance.
Json to_slurp_json(const Utterance& parse);

}  // namespace modex
