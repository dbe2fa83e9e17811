#include "data/nli/groups.h"

#include <numeric>
#include <tuple>
#include <unordered_map>

#include "core/random.h"
#include "data/nli/clause.h"

namespace modex {
namespace {

constexpr PerSplit<double> kShares = {{0.8, 0.1, 0.1}};

class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  size_t first_of(size_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(size_t a, size_t b) {
    a = first_of(a);
    b = first_of(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<size_t> parents_;
};

// The construction is in the hypothesis of a swapped row.
std::vector<std::string> keys_of(const Pair& pair) {
  const Words premise = sentence_words(pair.premise);
  std::vector<std::string> keys = {normal_form(premise)};
  const ConstructionPattern pattern(pair.construction);
  const auto add_clause = [&](const Words& sentence) {
    const std::optional<Embedding> found = pattern.find(sentence);
    if (!found) return false;
    keys.push_back(normal_form(std::span(sentence).subspan(found->clause_begin)));
    // As a plain sentence, which is another row's premise.
    Words plain(sentence.begin(), sentence.begin() + found->subject_end);
    plain.insert(plain.end(), sentence.begin() + found->clause_begin, sentence.end());
    keys.push_back(normal_form(plain));
    return true;
  };
  if (pair.construction.empty() ||
      !(add_clause(premise) || add_clause(sentence_words(pair.hypothesis)))) {
    // The likeliest start of a clause. With no signature either, the row is not an implicative.
    const auto to = std::ranges::find(premise, "to");
    if (premise.end() - to > 1 && !(pair.signature.empty() && pair.construction.empty()))
      keys.push_back(normal_form({to + 1, premise.end()}));
  }
  return keys;
}

}  // namespace

std::vector<size_t> group_rows(std::span<const PoolRow> pool) {
  DisjointSets sets(pool.size());
  std::unordered_map<std::string, size_t> first_with_key;
  for (size_t row = 0; row < pool.size(); ++row) {
    for (std::string& key : keys_of(pool[row].pair))
      sets.join(row, first_with_key.try_emplace(std::move(key), row).first->second);
  }
  std::vector<size_t> groups(pool.size());
  for (size_t row = 0; row < pool.size(); ++row) groups[row] = sets.first_of(row);
  return groups;
}

NliVariant split_groups(std::span<const PoolRow> pool, std::span<const size_t> groups) {
  std::vector<double> sizes(pool.size());
  std::vector<size_t> order;
  for (const size_t group : groups) {
    if (sizes[group]++ == 0) order.push_back(group);
  }
  Random(0).fork("joint").shuffle(order);
  std::ranges::stable_sort(order, {}, [&](size_t group) {
    return std::tie(pool[group].pair.signature, pool[group].pair.construction);
  });

  // Each group goes to the split that is furthest behind its share, so every run of groups, and
  // with it every construction, is spread over all three.
  PerSplit<double> assigned;
  std::vector<Split> splits(pool.size());
  for (const size_t group : order) {
    splits[group] = std::ranges::min(kSplits, {}, [&](Split split) {
      return (assigned[split] + (sizes[group] / 2)) / kShares[split];
    });
    assigned[splits[group]] += sizes[group];
  }
  NliVariant joint{.derived = true};
  for (size_t row = 0; row < pool.size(); ++row) joint.rows[splits[groups[row]]].push_back(row);
  return joint;
}

}  // namespace modex
