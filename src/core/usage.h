#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace modex {

/// The tokens that each of a domain's experts took in a step.
struct ExpertUsage {
  std::string domain;
  std::vector<int64_t> tokens;
};

/// Gives a step's usage. Only then does it wait for the device to finish that step.
using UsageReader = std::function<std::vector<ExpertUsage>()>;
inline std::vector<ExpertUsage> no_usage() { return {}; }

}  // namespace modex
