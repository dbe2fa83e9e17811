#include "data/nli/generator.h"

#include <algorithm>
#include <array>

#include "core/format.h"
#include "data/nli/lexicon.h"
#include "data/nli/signature.h"

namespace modex {
namespace {

using lexicon::Construction;

const auto& pick(const auto& items, Random& random) { return items[random.below(items.size())]; }

Polarity polarity(bool negated) { return negated ? Polarity::kFalse : Polarity::kTrue; }

/// Only the future leaves every verb in its plain form, wherever it stands.
enum class Tense : uint8_t { kPast, kFuture };

std::string future_phrase(std::string_view infinitive, bool negated, Random& random) {
  const std::string_view auxiliary =
      negated ? pick(std::array{"will not", "won't", "will never"}, random) : "will";
  return format_text("{} {}", auxiliary, infinitive);
}

std::string past_phrase(std::string_view infinitive, std::string_view past, bool negated,
                        Random& random) {
  const bool perfect = past.starts_with("been ");
  if (!negated) return format_text("{}{}", perfect ? "had " : "", past);
  const std::string_view negation = pick(std::array{" not", "n't", " never"}, random);
  if (perfect) return format_text("had{} {}", negation, past);
  if (negation == " never") return format_text("never {}", past);
  return format_text("did{} {}", negation, infinitive);
}

std::string verb_phrase(Tense tense, std::string_view infinitive, std::string_view past,
                        bool negated, Random& random) {
  return tense == Tense::kPast ? past_phrase(infinitive, past, negated, random)
                               : future_phrase(infinitive, negated, random);
}

std::string followed_by(std::string words, const std::string& more) {
  return more.empty() ? std::move(words) : words + ' ' + more;
}

/// All of a premise but its clause and its outermost negation.
struct Frame {
  const Construction* outer;
  /// Such as " not to fail". Empty with one construction.
  std::string inner;
  Signature signature;
  std::string name;
};

Frame single(const Construction& only) {
  return {&only, "", Signature::of(only.signature), std::string(only.name)};
}

Frame nested(const Construction& outer, bool inner_negated, const Construction& inner) {
  Signature signature = Signature::of(outer.signature);
  if (inner_negated) signature = nest(signature, kNegation);
  return {&outer, format_text("{} to {}", inner_negated ? " not" : "", inner.infinitive),
          nest(signature, Signature::of(inner.signature)),
          format_text("{} > {}", outer.name, inner.name)};
}

struct Hypothesis {
  std::string text;
  /// How its truth follows from that of the premise's clause.
  Signature from_clause;
};

Hypothesis restating(const Clause& clause, Tense tense, bool negated, Random& random) {
  const std::string verb = verb_phrase(tense, clause.verb, clause.past, negated, random);
  return {followed_by(clause.subject + ' ' + verb, clause.complement),
          negated ? kNegation : Signature::of("+|-")};
}

// With another subject or another action, unless the clauses have none to offer.
Hypothesis unrelated(const Clause& clause, Tense tense, std::span<const Clause> clauses,
                     Random& random) {
  constexpr int kTries = 20;
  const bool negated = random.below(2) == 0;
  for (int i = 0; i < kTries; ++i) {
    const Clause& other = pick(clauses, random);
    if (other.subject == clause.subject || other.verb == clause.verb) continue;
    const bool same_action = random.below(2) == 0;
    Clause mixed = same_action ? clause : other;
    mixed.subject = same_action ? other.subject : clause.subject;
    return {restating(mixed, tense, negated, random).text, Signature::of("o|o")};
  }
  return restating(clause, tense, negated, random);
}

Pair pair_of(const Clause& clause, const Frame& frame, Tense tense, bool negated,
             const Hypothesis& hypothesis, Random& random) {
  const std::string outer =
      verb_phrase(tense, frame.outer->infinitive, frame.outer->past, negated, random);
  return {followed_by(format_text("{} {}{} to {}", clause.subject, outer, frame.inner, clause.verb),
                      clause.complement),
          hypothesis.text, relation_of(hypothesis.from_clause(frame.signature(polarity(negated)))),
          frame.signature.text(), frame.name};
}

// The lexicon is in order of signature, so this spreads the partners of each construction, and
// the pairs of each two signatures, over the splits.
Split split_of_nesting(size_t first, size_t second) {
  const size_t turn = (first + second) % 7;
  if (turn > 1) return Split::kTrain;
  return turn == 0 ? Split::kTest : Split::kDev;
}

/// Two rows with the same words, in which two constructions have changed places.
using Twins = std::array<Pair, 2>;

Twins draw_twins(const Clause& clause, std::span<const Clause> clauses, Split split,
                 Random& random) {
  size_t first = 0;
  size_t second = 0;
  while (first == second || split_of_nesting(first, second) != split) {
    first = random.below(lexicon::kConstructions.size());
    second = random.below(lexicon::kConstructions.size());
  }
  const bool inner_negated = random.below(6) == 0;
  const bool negated = random.below(2) == 0;
  const Hypothesis hypothesis =
      random.below(8) == 0 ? unrelated(clause, Tense::kFuture, clauses, random)
                           : restating(clause, Tense::kFuture, random.below(2) == 0, random);
  const auto in_order = [&](size_t outer, size_t inner) {
    Random same_wording = random.fork("wording");
    const Frame frame =
        nested(lexicon::kConstructions[outer], inner_negated, lexicon::kConstructions[inner]);
    return pair_of(clause, frame, Tense::kFuture, negated, hypothesis, same_wording);
  };
  return {in_order(first, second), in_order(second, first)};
}

// Order can only decide whether the clause is left open. So twins that differ have one neutral
// row, and the others keep the labels near a third each.
bool suits_turn(const Twins& twins, size_t turn) {
  const auto neutral = std::ranges::count(twins, Relation::kNeutral, &Pair::label);
  if (turn % 3 != 2) return twins[0].label != twins[1].label;
  return neutral == (turn % 12 == 11 ? 2 : 0);
}

std::vector<Clause> lexicon_clauses(Random& random) {
  std::vector<Clause> clauses;
  for (const auto& [verb, past] : lexicon::kVerbs) {
    for (const std::string_view object : lexicon::kObjects) {
      clauses.push_back({std::string(pick(lexicon::kSubjects, random)), std::string(verb),
                         std::string(past), std::string(object)});
    }
  }
  random.shuffle(clauses);
  return clauses;
}

}  // namespace

std::vector<Pair> generate_simple(size_t rows, uint64_t seed) {
  Random random(seed);
  std::vector<Clause> clauses;
  std::vector<Pair> pairs;
  for (size_t i = 0; pairs.size() < rows; ++i) {
    if (clauses.empty() || i % clauses.size() == 0) clauses = lexicon_clauses(random);
    const Clause& clause = clauses[i % clauses.size()];
    const Frame frame = single(lexicon::kConstructions[i % lexicon::kConstructions.size()]);
    for (const bool negated : {false, true}) {
      for (const bool denies : {false, true})
        pairs.push_back(pair_of(clause, frame, Tense::kPast, negated,
                                restating(clause, Tense::kPast, denies, random), random));
      if (random.below(4) == 0)
        pairs.push_back(pair_of(clause, frame, Tense::kPast, negated,
                                unrelated(clause, Tense::kPast, clauses, random), random));
    }
  }
  pairs.resize(rows);
  return pairs;
}

std::vector<Pair> generate_nested(std::span<const Clause> clauses, Split split, size_t rows,
                                  Random random) {
  std::vector<Pair> pairs;
  while (pairs.size() < rows) {
    const size_t turn = pairs.size() / 2;
    const Twins twins = draw_twins(clauses[turn % clauses.size()], clauses, split, random);
    if (suits_turn(twins, turn)) pairs.insert(pairs.end(), twins.begin(), twins.end());
  }
  return pairs;
}

}  // namespace modex
