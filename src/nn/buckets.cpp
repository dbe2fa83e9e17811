#include "nn/buckets.h"

#include <numeric>
#include <ranges>

#include "nn/units.h"

namespace modex {
namespace {

std::vector<Bucket> shared_buckets(const std::deque<Unit>& units, const Placement& placement,
                                   int64_t bucket_bytes) {
  std::vector<int> ranks(placement.ranks());
  std::iota(ranks.begin(), ranks.end(), 0);
  const std::vector<int64_t> even(ranks.size(), 0);
  std::vector<Bucket> buckets;
  std::vector<const Unit*> open;
  int64_t size = 0;
  const auto close = [&] {
    if (open.empty()) return;
    buckets.push_back({{open.rbegin(), open.rend()}, {placement, ranks, level_out(even, size)}});
    open.clear();
    size = 0;
  };
  for (const Unit& unit : std::views::reverse(units)) {
    if (unit.expert()) continue;
    if (unit.trainable) {
      open.push_back(&unit);
      size += unit.padded_size();
    }
    // A frozen unit's weights lie between those of its neighbours.
    if (!unit.trainable || size * int64_t{sizeof(float)} >= bucket_bytes) close();
  }
  close();
  return buckets;
}

}  // namespace

std::vector<Bucket> plan_buckets(const std::deque<Unit>& units, const Placement& placement,
                                 int64_t bucket_bytes) {
  // In pairs of numbers: a weight with its gradient, or its two moments.
  std::vector<int64_t> state(placement.ranks(), 0);
  std::vector<const Unit*> experts;
  for (const Unit& unit : units) {
    if (!unit.expert() || !unit.trainable) continue;
    experts.push_back(&unit);
    const std::vector<int>& holders = placement.holders(unit.expert_number);
    for (const int rank : holders) state[rank] += unit.padded_size() * (holders.size() > 1 ? 1 : 2);
  }
  std::vector<Bucket> buckets = shared_buckets(units, placement, bucket_bytes);
  for (const Unit* unit : experts) {
    const std::vector<int>& holders = placement.holders(unit->expert_number);
    std::vector<int64_t> levels(holders.size());
    for (size_t i = 0; i < holders.size(); ++i) levels[i] = state[holders[i]];
    const std::vector<int64_t> sizes = level_out(levels, unit->padded_size());
    for (size_t i = 0; holders.size() > 1 && i < holders.size(); ++i) state[holders[i]] += sizes[i];
    buckets.push_back({{unit}, {placement, holders, sizes}});
  }
  return buckets;
}

}  // namespace modex
