#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace modex {

/// A half-open range: of code points in a text, or of words in a sentence.
struct Range {
  int32_t begin = 0;
  int32_t end = 0;
  auto operator<=>(const Range&) const = default;
};

struct Slot {
  std::string name;
  Range range;
  auto operator<=>(const Slot&) const = default;
  static auto fields(auto& self) { return std::tie(self.name, self.range); }
};

/// A labelled utterance. Its slots count code points, are in order and do not overlap.
struct Utterance {
  std::string text;
  std::string domain;
  std::string intent;
  std::vector<Slot> slots;
  bool operator==(const Utterance&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.text, self.domain, self.intent, self.slots);
  }
};

}  // namespace modex
