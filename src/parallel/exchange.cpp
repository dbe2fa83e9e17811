#include "parallel/exchange.h"

#include <algorithm>
#include <numeric>

#include "core/phases.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

at::Tensor reorder(const at::Tensor& rows, const at::Tensor& order) {
  return order.defined() ? rows.index_select(0, order) : rows;
}

/// The rows in the order that sorts their keys, keeping ties in place.
std::vector<int64_t> sorted_rows(const std::vector<int>& keys) {
  std::vector<int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t row) { return keys[row]; });
  return order;
}

}  // namespace

ExchangePlan::ExchangePlan(const Layout& layout, std::span<const int64_t> demand, at::Device device)
    : group_(&layout.group()), send_rows_(group_->size(), 0), receive_rows_(group_->size(), 0) {
  const int experts = layout.placement().experts();
  std::vector<int> owner_of_sent_row;
  std::vector<int> expert_of_received_row;
  std::vector<int64_t> received(experts, 0);
  for (const auto& [block, to] : layout.placement().flows(layout.replica(), demand)) {
    const auto [expert, from, rows] = block;
    if (from != to) moves_nothing_ = false;
    if (from == group_->rank()) {
      send_rows_[to] += rows;
      owner_of_sent_row.insert(owner_of_sent_row.end(), rows, to);
    }
    if (to == group_->rank()) {
      receive_rows_[from] += rows;
      received[expert] += rows;
      expert_of_received_row.insert(expert_of_received_row.end(), rows, expert);
    }
  }
  for (int expert = 0; expert < experts; ++expert) {
    if (layout.holds(expert)) segments_.push_back({expert, received[expert]});
  }
  by_owner_ = permutation(sorted_rows(owner_of_sent_row), device);
  by_expert_ = permutation(sorted_rows(expert_of_received_row), device);
}

ExchangePlan ExchangePlan::negotiate(const Layout& layout, std::span<const int64_t> rows_per_expert,
                                     at::Device device) {
  const size_t experts = rows_per_expert.size();
  std::vector<int64_t> demand(layout.group().size() * experts, 0);
  std::ranges::copy(rows_per_expert, demand.data() + (layout.group().rank() * experts));
  layout.group().channel().sum(demand, "the token counts for the experts");
  return {layout, demand, device};
}

ExchangePlan::Permutation ExchangePlan::permutation(const std::vector<int64_t>& order,
                                                    at::Device device) {
  if (std::ranges::is_sorted(order)) return {};
  std::vector<int64_t> inverse(order.size());
  for (int64_t row = 0; row < std::ssize(order); ++row) inverse[order[row]] = row;
  return {to_tensor(order, device), to_tensor(inverse, device)};
}

at::Tensor ExchangePlan::dispatch(const at::Tensor& rows) const {
  const InPhase phase(Phase::kExchange);
  return reorder(group_->all_to_all(reorder(rows, by_owner_.forward), send_rows_, receive_rows_,
                                    "tokens on their way to the experts"),
                 by_expert_.forward);
}

at::Tensor ExchangePlan::combine(const at::Tensor& rows) const {
  const InPhase phase(Phase::kExchange);
  return reorder(group_->all_to_all(reorder(rows, by_expert_.inverse), receive_rows_, send_rows_,
                                    "tokens on their way back from the experts"),
                 by_owner_.inverse);
}

}  // namespace modex
