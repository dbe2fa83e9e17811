#include "data/nli/generator.h"

#include <algorithm>

#include "core/format.h"
#include "data/nli/lexicon.h"
#include "data/nli/signature.h"

namespace modex {
namespace {

using lexicon::Construction;

const auto& pick(const auto& items, Random& random) { return items[random.below(items.size())]; }

Polarity polarity(bool negated) { return negated ? Polarity::kFalse : Polarity::kTrue; }

std::string past_phrase(std::string_view infinitive, std::string_view past, bool negated,
                        Random& random) {
  const bool perfect = past.starts_with("been ");
  if (!negated) return format_text("{}{}", perfect ? "had " : "", past);
  const std::string_view negation = pick(std::array{" not", "n't", " never"}, random);
  if (perfect) return format_text("had{} {}", negation, past);
  if (negation == " never") return format_text("never {}", past);
  return format_text("did{} {}", negation, infinitive);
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

Hypothesis restating(const Clause& clause, bool negated, Random& random) {
  const std::string verb = past_phrase(clause.verb, clause.past, negated, random);
  return {followed_by(clause.subject + ' ' + verb, clause.complement),
          negated ? kNegation : Signature::of("+|-")};
}

// With another subject or another action, unless the clauses have none to offer.
Hypothesis unrelated(const Clause& clause, std::span<const Clause> clauses, Random& random) {
  constexpr int kTries = 20;
  const bool negated = random.below(2) == 0;
  for (int i = 0; i < kTries; ++i) {
    const Clause& other = pick(clauses, random);
    if (other.subject == clause.subject || other.verb == clause.verb) continue;
    const bool same_action = random.below(2) == 0;
    Clause mixed = same_action ? clause : other;
    mixed.subject = same_action ? other.subject : clause.subject;
    return {restating(mixed, negated, random).text, Signature::of("o|o")};
  }
  return restating(clause, negated, random);
}

Pair pair_of(const Clause& clause, const Frame& frame, bool negated, const Hypothesis& hypothesis,
             Random& random) {
  const std::string outer =
      past_phrase(frame.outer->infinitive, frame.outer->past, negated, random);
  return {followed_by(format_text("{} {}{} to {}", clause.subject, outer, frame.inner, clause.verb),
                      clause.complement),
          hypothesis.text, relation_of(hypothesis.from_clause(frame.signature(polarity(negated)))),
          frame.signature.text(), frame.name};
}

// Two constructions in both orders, affirmed and negated, so that only the order tells rows apart.
std::vector<Pair> both_orders(const Clause& clause, std::span<const Clause> clauses,
                              Random& random) {
  const Construction* first = &pick(lexicon::kConstructions, random);
  const Construction* second = first;
  while (second == first) second = &pick(lexicon::kConstructions, random);
  const bool inner_negated = random.below(6) == 0;
  std::vector<Pair> pairs;
  for (const bool negated : {false, true}) {
    const Hypothesis hypothesis = random.below(8) == 0
                                      ? unrelated(clause, clauses, random)
                                      : restating(clause, random.below(2) == 0, random);
    for (const Frame& frame :
         {nested(*first, inner_negated, *second), nested(*second, inner_negated, *first)}) {
      pairs.push_back(pair_of(clause, frame, negated, hypothesis, random));
    }
  }
  return pairs;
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
        pairs.push_back(pair_of(clause, frame, negated, restating(clause, denies, random), random));
      if (random.below(4) == 0)
        pairs.push_back(
            pair_of(clause, frame, negated, unrelated(clause, clauses, random), random));
    }
  }
  pairs.resize(rows);
  return pairs;
}

std::vector<Pair> generate_nested(std::span<const Clause> clauses, size_t rows, Random random) {
  std::vector<Pair> pairs;
  size_t neutral = 0;
  for (size_t next = 0; pairs.size() < rows;) {
    const std::vector<Pair> drawn = both_orders(clauses[next % clauses.size()], clauses, random);
    const size_t drawn_neutral = std::ranges::count(drawn, Relation::kNeutral, &Pair::label);
    // Most nestings leave the clause open, so such draws wait while neutral has its third.
    if (3 * neutral > pairs.size() && 3 * drawn_neutral > drawn.size()) continue;
    neutral += drawn_neutral;
    pairs.insert(pairs.end(), drawn.begin(), drawn.end());
    ++next;
  }
  pairs.resize(rows);
  return pairs;
}

}  // namespace modex
