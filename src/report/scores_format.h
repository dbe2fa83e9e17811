#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "core/scores.h"

namespace modex {

nlohmann::ordered_json scores_to_json(const Scores& scores);
Scores scores_from_json(const nlohmann::ordered_json& json);

/// A few lines for people, in percent.
std::string scores_to_text(const std::string& split, const Scores& scores);

}  // namespace modex
