#include "data/nli/nested.h"

#include <unordered_set>

#include "data/nli/clause.h"
#include "data/nli/english.h"
#include "data/nli/generator.h"

namespace modex {
namespace {

constexpr size_t kMostRows = 10000;
constexpr PerSplit<size_t> kTenths = {{8, 1, 1}};
constexpr size_t kLongestSubject = 6;
constexpr size_t kLongestClause = 14;
// Negation does not pass cleanly over these, or a second verb would need its tense too.
constexpr auto kUnsafeInClause = std::to_array<std::string_view>(
    {"and", "or", "but", ",", "not", "n't", "never", "no", "any", "anything", "anyone", "ever"});
// "Nobody failed to" is not a statement about somebody called Nobody.
constexpr auto kUnsafeInSubject = std::to_array<std::string_view>(
    {"to",      "no",    "not",      "n't",  "never", "nobody",  "none",     "nothing",
     "neither", "few",   "many",     "most", "some",  "someone", "somebody", "something",
     "all",     "every", "everyone", "if",   "who",   "that"});

using Vocabulary = std::unordered_set<std::string>;

std::string joined(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

bool has_any(std::span<const std::string> words, std::span<const std::string_view> unsafe) {
  return std::ranges::find_first_of(words, unsafe) != words.end();
}

std::optional<Clause> clause_in(const Pair& pair, const Vocabulary& vocabulary) {
  const Words words = sentence_words(pair.premise);
  const std::optional<Embedding> found = ConstructionPattern(pair.construction).find(words);
  if (!found || !found->direct) return std::nullopt;
  const auto subject = std::span(words).first(found->subject_end);
  auto action = std::span(words).subspan(found->clause_begin);
  if (action.size() > 1 && action.back() == ".") action = action.first(action.size() - 1);
  if (subject.empty() || subject.size() > kLongestSubject || action.size() > kLongestClause ||
      action[0] == "be" || has_any(subject, kUnsafeInSubject) || has_any(action, kUnsafeInClause)) {
    return std::nullopt;
  }
  // The corpus settles the spelling, and whether the word is a verb at all.
  for (const std::string& past : past_candidates(action[0])) {
    if (vocabulary.contains(past))
      return Clause{joined(subject), action[0], past, joined(action.subspan(1))};
  }
  return std::nullopt;
}

// One from each group that has one, unless the sources' own splits share the group.
PerSplit<std::vector<Clause>> clauses_of(const ImportedPairs& corpus,
                                         std::span<const size_t> groups) {
  Vocabulary vocabulary;
  std::vector<std::optional<Split>> homes(groups.size());
  std::vector<bool> done(groups.size());
  const NliVariant& joint = corpus.variants[kJoint];
  for (const Split split : kSplits) {
    for (const size_t row : joint.rows[split]) {
      for (std::string& word : sentence_words(corpus.pool[row].pair.hypothesis))
        vocabulary.insert(std::move(word));
      if (homes[groups[row]].value_or(split) != split) done[groups[row]] = true;
      homes[groups[row]] = split;
    }
  }
  PerSplit<std::vector<Clause>> clauses;
  for (const Split split : kSplits) {
    for (const size_t row : joint.rows[split]) {
      if (done[groups[row]]) continue;
      if (std::optional<Clause> clause = clause_in(corpus.pool[row].pair, vocabulary)) {
        clauses[split].push_back(std::move(*clause));
        done[groups[row]] = true;
      }
    }
  }
  return clauses;
}

}  // namespace

NliVariant derive_nested(ImportedPairs& corpus, std::span<const size_t> groups) {
  PerSplit<std::vector<Clause>> clauses = clauses_of(corpus, groups);
  for (const Split split : kSplits) {
    if (!clauses[split].empty()) continue;
    return {.absence = "no premise in the " + split_name(split) +
                       " split reads 'SUBJECT CONSTRUCTION to VERB ...' with a clause of its own"};
  }
  const size_t total = std::min(kMostRows, 2 * corpus.pool.size());
  NliVariant nested{.derived = true};
  for (const Split split : kSplits) {
    Random random = Random(0).fork("nested " + split_name(split));
    random.shuffle(clauses[split]);
    for (Pair& pair : generate_nested(clauses[split], split, total * kTenths[split] / 10, random)) {
      nested.rows[split].push_back(corpus.pool.size());
      corpus.pool.push_back({std::move(pair)});
    }
  }
  return nested;
}

}  // namespace modex
