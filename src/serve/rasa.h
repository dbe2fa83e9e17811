#pragma once

#include <string>

#include "core/json.h"
#include "infer/prediction.h"

// The layouts of Rasa's HTTP API.
namespace modex {

/// A rejected text has the intent `nlu_fallback`, with the best guess after it in the ranking.
Json to_rasa_json(const Prediction& prediction, double threshold);
Json rasa_version();
Json rasa_error(int status, const std::string& message);

}  // namespace modex
