#pragma once

#include <string>

#include "core/scores.h"

namespace modex {

bool is_fraction(const Scores::Metric& metric);
/// A fraction in percent, without the sign. Any other metric as it is.
std::string value_to_text(const Scores::Metric& metric);

/// A few lines for people. `rows` is what the task calls its rows.
std::string scores_to_text(const std::string& split, const Scores& scores, std::string_view rows);

}  // namespace modex
