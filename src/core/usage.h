#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace modex {

/// The tokens that each of a domain's experts took in a step.
struct ExpertUsage {
  std::string domain;
  std::vector<int64_t> tokens;
};

}  // namespace modex
