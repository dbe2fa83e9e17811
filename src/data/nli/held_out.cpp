#include "data/nli/held_out.h"

#include <map>
#include <set>

#include "core/random.h"
#include "data/nli/clause.h"

namespace modex {
namespace {

using Names = std::set<std::string>;

constexpr const char* kNoneToSpare =
    "no signature has two constructions in training, so none can be held out";

// About one in `one_in` of the training constructions. Signatures take turns, and each keeps one.
Names choose_constructions(const ImportedPairs& corpus, size_t one_in, std::string_view purpose) {
  std::map<std::string, Names> signatures_of;
  std::map<std::string, std::vector<std::string>> remaining;
  for (const size_t row : corpus.variants[kJoint].rows[Split::kTrain]) {
    const Pair& pair = corpus.pool[row].pair;
    if (!pair.construction.empty() &&
        signatures_of[pair.construction].insert(pair.signature).second)
      remaining[pair.signature].push_back(pair.construction);
  }
  Random random = Random(0).fork(purpose);
  std::vector<std::pair<double, std::string>> turns;
  for (auto& [signature, names] : remaining) {
    random.shuffle(names);
    for (size_t i = 0; i < names.size(); ++i)
      turns.emplace_back(static_cast<double>(i) / static_cast<double>(names.size()), names[i]);
  }
  std::ranges::sort(turns);

  const size_t wanted = std::max<size_t>(1, (signatures_of.size() + (one_in / 2)) / one_in);
  const auto has_another = [&](const std::string& signature) {
    return remaining[signature].size() > 1;
  };
  Names chosen;
  for (const auto& [turn, name] : turns) {
    if (chosen.size() == wanted) break;
    if (!std::ranges::all_of(signatures_of[name], has_another)) continue;
    chosen.insert(name);
    for (const std::string& signature : signatures_of[name]) std::erase(remaining[signature], name);
  }
  return chosen;
}

/// Tells the rows that would show a model one of some constructions.
class Exposure {
 public:
  explicit Exposure(const Names& names) : names_(&names), patterns_(names.begin(), names.end()) {}

  bool operator()(const Pair& pair) const {
    if (names_->contains(pair.construction)) return true;
    // People write hypotheses with other constructions than the premise's.
    const Words hypothesis = sentence_words(pair.hypothesis);
    const auto in_hypothesis = [&](const ConstructionPattern& pattern) {
      const std::optional<Embedding> found = pattern.find(hypothesis);
      return found && found->direct;
    };
    return std::ranges::any_of(patterns_, in_hypothesis) &&
           !in_hypothesis(ConstructionPattern(pair.construction));
  }

 private:
  const Names* names_;
  std::vector<ConstructionPattern> patterns_;
};

std::vector<size_t> rows_without(const ImportedPairs& corpus, Split split, const Names& names) {
  std::vector<size_t> rows = corpus.variants[kJoint].rows[split];
  const Exposure exposes(names);
  std::erase_if(rows, [&](size_t row) { return exposes(corpus.pool[row].pair); });
  return rows;
}

}  // namespace

NliVariant derive_disjoint(const ImportedPairs& corpus, std::span<const size_t> groups) {
  const Names held_out = choose_constructions(corpus, 8, "disjoint");
  if (held_out.empty()) return {.absence = kNoneToSpare};
  const auto construction = [&](size_t row) -> const std::string& {
    return corpus.pool[row].pair.construction;
  };
  NliVariant disjoint{.derived = true};
  std::vector<bool> seen(groups.size());
  for (const Split split : {Split::kTrain, Split::kDev}) {
    disjoint.rows[split] = rows_without(corpus, split, held_out);
    for (const size_t row : disjoint.rows[split]) seen[groups[row]] = true;
  }
  Names trained;
  for (const size_t row : disjoint.rows[Split::kTrain]) trained.insert(construction(row));
  std::erase_if(disjoint.rows[Split::kDev],
                [&](size_t row) { return !trained.contains(construction(row)); });
  for (size_t row = 0; row < groups.size(); ++row) {
    if (held_out.contains(construction(row)) && !seen[groups[row]])
      disjoint.rows[Split::kTest].push_back(row);
  }
  if (disjoint.rows[Split::kTest].empty())
    return {.absence = "every clause of the held-out constructions is also in training or dev"};
  return disjoint;
}

NliVariant derive_mismatch(const ImportedPairs& corpus) {
  const Names held_out = choose_constructions(corpus, 3, "mismatch");
  if (held_out.empty()) return {.absence = kNoneToSpare};
  NliVariant mismatch{.rows = corpus.variants[kJoint].rows, .derived = true};
  mismatch.rows[Split::kTrain] = rows_without(corpus, Split::kTrain, held_out);
  return mismatch;
}

}  // namespace modex
