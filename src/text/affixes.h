#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "text/utterance.h"

namespace modex {

/// The starts and ends of words that labelled slots leave out, such as Korean's particles. A word
/// that has one is tagged in parts, and the model learns whether the affix is one there.
struct Affixes {
  /// Sorted, and in lower case.
  std::vector<std::string> prefixes;
  std::vector<std::string> suffixes;

  bool empty() const { return prefixes.empty() && suffixes.empty(); }
  void add(const Affixes& other);
  /// `words`, cut wherever an affix ends or starts.
  std::vector<Range> cut(std::u32string_view text, std::vector<Range> words) const;

  bool operator==(const Affixes&) const = default;
  static auto fields(auto& self) { return std::tie(self.prefixes, self.suffixes); }
};

/// Finds the affixes of a domain's training rows.
class AffixTally {
 public:
  void add(std::u32string_view text, std::span<const Range> words, std::span<const Slot> slots);
  /// None if so few slots cut a word that they are likelier to be slips.
  Affixes affixes() const;

 private:
  Affixes found_;
  int64_t slots_ = 0;
  int64_t cutting_ = 0;
};

}  // namespace modex
