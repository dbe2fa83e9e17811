#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace modex {

using Words = std::vector<std::string>;

/// Where a construction stands in "SUBJECT CONSTRUCTION to CLAUSE", in words.
struct Embedding {
  size_t subject_end = 0;
  size_t clause_begin = 0;
  /// False if words come before the "to", as in "forced her to".
  bool direct = true;
};

/// Finds a construction by its name, such as "miss chance", in any tense.
class ConstructionPattern {
 public:
  explicit ConstructionPattern(std::string_view name);
  std::optional<Embedding> find(const Words& sentence) const;

 private:
  std::optional<size_t> start_before(const Words& sentence, size_t last) const;

  Words stems_;
};

/// The same for wordings that differ in tense, negation, articles, pronouns or order.
std::string normal_form(std::span<const std::string> words);

}  // namespace modex
