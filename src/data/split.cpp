#include "data/split.h"

#include <algorithm>
#include <cctype>

namespace modex {

std::string split_name(Split split) {
  constexpr PerSplit<const char*> kNames = {{"train", "dev", "test"}};
  return kNames[split];
}

std::optional<Split> parse_split(std::string_view name) {
  std::string lower(name);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  if (lower == "devel" || lower == "valid" || lower == "validation") return Split::kDev;
  for (const Split split : kSplits) {
    if (lower == split_name(split)) return split;
  }
  return std::nullopt;
}

}  // namespace modex
