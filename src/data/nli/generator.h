#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "data/split.h"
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
/// They come as twins, so an odd `rows` is rounded up. Twins have the same words but for the order
/// of the constructions, and two in three have different labels. No two splits nest the same two
/// constructions, in either order.
std::vector<Pair> generate_nested(std::span<const Clause> clauses, Split split, size_t rows,
                                  Random random);

}  // namespace modex
