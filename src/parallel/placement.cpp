#include "parallel/placement.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace modex {

std::vector<int> balance(std::span<const int64_t> weights, int bins) {
  std::vector<size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t item) { return weights[item]; });
  std::vector<int64_t> totals(bins, 0);
  std::vector<int> bin_of(weights.size());
  for (const size_t item : order) {
    const auto lightest = std::ranges::min_element(totals);
    bin_of[item] = static_cast<int>(lightest - totals.begin());
    *lightest += weights[item];
  }
  return bin_of;
}

Placement::Placement(std::span<const int64_t> expert_loads, int ranks, int replicas)
    : ranks_(ranks), replicas_(replicas), owners_(expert_loads.size()) {
  if (replicas < 1 || replicas > ranks) {
    throw InputError("parallel.replicas is {}, but must be from 1 to the number of ranks, {}",
                     replicas, ranks);
  }
  for (int replica = 0; replica < replicas; ++replica) {
    const int first = first_rank(replica);
    const std::vector<int> members = balance(expert_loads, first_rank(replica + 1) - first);
    for (size_t expert = 0; expert < members.size(); ++expert) {
      owners_[expert].push_back(first + members[expert]);
    }
  }
}

int Placement::replica_of(int rank) const {
  int replica = 0;
  while (first_rank(replica + 1) <= rank) ++replica;
  return replica;
}

}  // namespace modex
