#include "parallel/copies.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace modex {
namespace {

// Loads are in units of the mean member's.
/// What a member that has only one expert is given.
constexpr double kFullLoad = 1.03;
/// Up to this load, a further copy would cost more in gradients than it saves in waiting.
constexpr double kMostLoad = 1.07;

/// What one member will hold, before it is known which.
struct Bin {
  std::vector<int> experts;
  double load = 0;

  bool has(int expert) const { return std::ranges::count(experts, expert) > 0; }
};

class Apportionment {
 public:
  Apportionment(std::span<const int64_t> loads, int members, int most_copies)
      : members_(members), most_copies_(most_copies), copies_(loads.size(), 0) {
    for (const int64_t load : loads)
      shares_.push_back(static_cast<double>(std::max<int64_t>(load, 1)));
    const double mean = std::reduce(shares_.begin(), shares_.end()) / members;
    std::vector<std::pair<double, int>> rests;
    for (int expert = 0; expert < std::ssize(loads); ++expert) {
      const double share = shares_[expert] /= mean;
      const int whole = std::min(most_copies, static_cast<int>(share / kFullLoad));
      while (copies_[expert] < whole) give_bin(expert);
      if (whole < most_copies && share > whole * kMostLoad)
        rests.emplace_back(share - (whole * kFullLoad), expert);
    }
    std::ranges::stable_sort(rests, std::greater{}, &std::pair<double, int>::first);
    if (rests.size() + bins_.size() > static_cast<size_t>(members)) {
      share_bins(rests);
      return;
    }
    for (const auto& [load, expert] : rests) give_bin(expert);
    give_out_spare_bins();
  }

  const std::vector<Bin>& bins() const { return bins_; }

 private:
  void give_bin(int expert) {
    bins_.push_back({{expert}});
    ++copies_[expert];
  }

  void give_out_spare_bins() {
    while (std::ssize(bins_) < members_) {
      int busiest = -1;
      for (int expert = 0; expert < std::ssize(shares_); ++expert) {
        if (copies_[expert] == most_copies_) continue;
        if (busiest < 0 || shares_[expert] * copies_[busiest] > shares_[busiest] * copies_[expert])
          busiest = expert;
      }
      if (busiest < 0) return;
      give_bin(busiest);
    }
  }

  /// Heaviest first onto the lightest bin. Memory and the optimizer's work follow the number of a
  /// bin's experts, so that is kept even too, where the loads allow it.
  void share_bins(std::span<const std::pair<double, int>> rests) {
    std::vector<Bin> shared(members_ - bins_.size());
    const size_t even_count = (rests.size() + shared.size() - 1) / shared.size();
    for (auto [left, expert] : rests) {
      for (size_t used = 1; left > 0; ++used) {
        Bin& bin = *std::ranges::min_element(shared, {}, [&](const Bin& one) {
          const bool suits = one.experts.size() < even_count && one.load + left <= kMostLoad;
          return std::tuple(one.has(expert), !suits, one.load);
        });
        const bool can_split =
            ++copies_[expert] < most_copies_ && used < shared.size() && bin.load < kFullLoad;
        const double taken = can_split && bin.load + left > kMostLoad ? kFullLoad - bin.load : left;
        bin.experts.push_back(expert);
        bin.load += taken;
        left -= taken;
      }
    }
    bins_.insert(bins_.end(), shared.begin(), shared.end());
  }

  int members_;
  int most_copies_;
  std::vector<double> shares_;
  std::vector<int> copies_;
  std::vector<Bin> bins_;
};

/// The sets of bins that common experts link, largest first. Each keeps an expert's bins close.
std::vector<std::vector<int>> linked_bins(const std::vector<Bin>& bins, size_t experts) {
  std::vector<std::vector<int>> bins_of(experts);
  for (int bin = 0; bin < std::ssize(bins); ++bin) {
    for (const int expert : bins[bin].experts) bins_of[expert].push_back(bin);
  }
  std::vector<std::vector<int>> sets;
  std::vector<bool> taken(bins.size(), false);
  for (int first = 0; first < std::ssize(bins); ++first) {
    if (taken[first]) continue;
    taken[first] = true;
    std::vector<int>& set = sets.emplace_back(1, first);
    for (size_t next = 0; next < set.size(); ++next) {
      for (const int expert : bins[set[next]].experts) {
        for (const int bin : std::exchange(bins_of[expert], {})) {
          if (!taken[bin]) set.push_back(bin);
          taken[bin] = true;
        }
      }
    }
  }
  std::ranges::stable_sort(sets, std::greater{}, &std::vector<int>::size);
  return sets;
}

}  // namespace

Holders place_experts(std::span<const int64_t> loads, std::span<const int> nodes, int most_copies) {
  const Apportionment apportionment(loads, static_cast<int>(nodes.size()), most_copies);
  std::map<int, std::vector<int>> vacant;
  for (auto member = static_cast<int>(nodes.size()); member-- > 0;)
    vacant[nodes[member]].push_back(member);

  Holders holders(loads.size());
  for (const std::vector<int>& set : linked_bins(apportionment.bins(), loads.size())) {
    for (auto bin = set.begin(); bin != set.end();) {
      // The fullest node that has room for them all, or else the emptiest.
      std::vector<int>& members = std::ranges::min_element(vacant, {}, [&](const auto& node) {
                                    const auto room = std::ssize(node.second);
                                    const bool fits = room >= set.end() - bin;
                                    return std::pair(!fits, fits ? room : -room);
                                  })->second;
      for (; bin != set.end() && !members.empty(); ++bin, members.pop_back()) {
        for (const int expert : apportionment.bins()[*bin].experts)
          holders[expert].push_back(members.back());
      }
    }
  }
  for (std::vector<int>& members : holders) std::ranges::sort(members);
  return holders;
}

std::vector<int> choose_copies(const Holders& holders, std::span<const int> nodes,
                               std::span<const RowBlock> blocks) {
  std::vector<int> chosen(blocks.size(), RowBlock::kAnywhere);
  std::vector<int64_t> rows_at(nodes.size(), 0);
  int64_t all_rows = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto [expert, from, rows] = blocks[i];
    all_rows += rows;
    if (holders[expert].size() == 1) chosen[i] = holders[expert][0];
    if (std::ranges::binary_search(holders[expert], from)) chosen[i] = from;
    if (chosen[i] != RowBlock::kAnywhere) rows_at[chosen[i]] += rows;
  }
  // A copy on another node counts as this much busier: a thirtieth of the mean member's rows.
  const int64_t distance = (all_rows / std::ssize(nodes) / 30) + 1;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (chosen[i] != RowBlock::kAnywhere) continue;
    const RowBlock& block = blocks[i];
    chosen[i] = *std::ranges::min_element(holders[block.expert], {}, [&](int member) {
      const bool far = block.from != RowBlock::kAnywhere && nodes[member] != nodes[block.from];
      return rows_at[member] + (far ? distance : 0);
    });
    rows_at[chosen[i]] += block.rows;
  }
  return chosen;
}

}  // namespace modex
