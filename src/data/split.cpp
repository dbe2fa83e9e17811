#include "data/split.h"

#include "core/error.h"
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

std::optional<Split> split_argument(const std::string& name) {
  const std::optional<Split> split = parse_split(name);
  if (!split && name != "all")
    throw InputError("--split is '{}', but must be train, dev or test, or all", name);
  return split;
}

}  // namespace modex
