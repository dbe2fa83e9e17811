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

/// The bytes that fingerprints hash. Stores and models record them, so they must never change.
inline std::string canonical_form(const Utterance& utterance) {
  std::string form;
  const auto add = [&](const std::string& part) {
    form += std::to_string(part.size()) + ":" + part;
  };
  add(utterance.text);
  add(utterance.domain);
  add(utterance.intent);
  for (const auto& [name, range] : utterance.slots) {
    add(name);
    add(std::to_string(range.begin));
    add(std::to_string(range.end));
  }
  return form + "\n";
}

}  // namespace modex
