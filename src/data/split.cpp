#include "data/split.h"

#include "text/unicode.h"

namespace modex {

std::string split_name(Split split) {
  constexpr PerSplit<const char*> kNames = {{"train", "dev", "test"}};
  return kNames[split];
}

std::optional<Split> parse_split(std::string_view name) {
  const std::string lower = ascii_lower(name);
  if (lower == "devel" || lower == "valid" || lower == "validation") return Split::kDev;
  for (const Split split : kSplits) {
    if (lower == split_name(split)) return split;
  }
  return std::nullopt;
}

}  // namespace modex
