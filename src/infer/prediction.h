#pragma once

#include <string>
#include <vector>

#include "text/utterance.h"

namespace modex {

struct Prediction {
  Utterance parse;
  float domain_confidence = 0;
  float intent_confidence = 0;
  /// Every domain refused it, so this is the likeliest domain's best real intent.
  bool out_of_domain = false;
  /// The text is longer than the encoder takes, and its end was not read.
  bool truncated = false;
};

/// One line of JSON: Rasa's parse result, plus the domain.
std::string to_json_line(const Prediction& prediction);

}  // namespace modex
