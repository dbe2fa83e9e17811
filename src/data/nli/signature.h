#pragma once

#include <string>

#include "text/pair.h"

namespace modex {

/// Whether a clause is true, false, or left open.
enum class Polarity : char { kTrue = '+', kFalse = '-', kOpen = 'o' };

/// What an implicative construction says of its clause, when it is affirmed and when it is negated.
struct Signature {
  Polarity affirmed;
  Polarity negated;

  /// From text such as "+|-".
  static constexpr Signature of(std::string_view text) {
    return {static_cast<Polarity>(text[0]), static_cast<Polarity>(text[2])};
  }
  std::string text() const {
    return {static_cast<char>(affirmed), '|', static_cast<char>(negated)};
  }

  /// The clause's polarity, given the construction's own.
  constexpr Polarity operator()(Polarity own) const {
    if (own == Polarity::kOpen) return own;
    return own == Polarity::kTrue ? affirmed : negated;
  }
  bool operator==(const Signature&) const = default;
};

constexpr Signature kNegation = Signature::of("-|+");

/// The signature of "OUTER to INNER to ...".
constexpr Signature nest(Signature outer, Signature inner) {
  return {inner(outer.affirmed), inner(outer.negated)};
}

/// The label of a hypothesis to which the premise gives this polarity.
constexpr Relation relation_of(Polarity hypothesis) {
  if (hypothesis == Polarity::kOpen) return Relation::kNeutral;
  return hypothesis == Polarity::kTrue ? Relation::kEntailment : Relation::kContradiction;
}

}  // namespace modex
