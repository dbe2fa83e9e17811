#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/enums.h"

namespace modex {

/// What a premise says about a hypothesis. Stores and models record these numbers.
enum class Relation : uint8_t { kEntailment, kNeutral, kContradiction };
constexpr std::array<std::string_view, 3> kRelationNames = {"entailment", "neutral",
                                                            "contradiction"};

/// A labelled example of natural language inference.
struct Pair {
  std::string premise;
  std::string hypothesis;
  Relation label = Relation::kNeutral;
  /// Both are empty if the source does not give them.
  std::string signature;
  std::string construction;

  bool operator==(const Pair&) const = default;
};

/// What a word is in a script without spaces, such as Chinese. Models record it.
enum class UnspacedWords : uint8_t { kRuns, kCharacters };
constexpr auto enum_names(UnspacedWords /*any*/) { return name_list("runs", "characters"); }

/// A sentence's words as GloVe spells them: in lower case, with punctuation and clitics such as
/// "n't" apart. Models and derived splits depend on it, so it must never change.
std::vector<std::string> sentence_words(std::string_view sentence,
                                        UnspacedWords unspaced = UnspacedWords::kRuns);

}  // namespace modex
