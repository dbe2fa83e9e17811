#pragma once

#include <map>
#include <string>
#include <vector>

#include "text/utterance.h"

namespace modex {

/// Some training rows of each domain, which a model keeps for its updates. The first
/// `kRandomSamples` of a domain are a random draw, and the rest cover its rarer intents and slots.
/// Models up to format 4 kept no labels, so their rows have an empty intent.
using Samples = std::map<std::string, std::vector<Utterance>>;
constexpr size_t kRandomSamples = 256;

}  // namespace modex
