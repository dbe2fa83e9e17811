#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "text/pair.h"

// Pairs whose labels follow from the signatures of a lexicon's constructions.
namespace modex {

/// Such as "the tailor", "sell", "sold", "the boat".
struct Clause {
  std::string subject;
  std::string verb;
  std::string past;
  std::string complement;
};

/// Pairs with one construction each, over the lexicon's own clauses.
std::vector<Pair> generate_simple(size_t rows, uint64_t seed);

/// Pairs with one construction inside another, over these clauses, which must not be empty.
std::vector<Pair> generate_nested(std::span<const Clause> clauses, size_t rows, Random random);

}  // namespace modex
