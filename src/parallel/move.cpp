#include "parallel/move.h"

#include <algorithm>
#include <ranges>

#include "core/phases.h"
#include "kernels/tensors.h"

namespace modex {

MovePlan::MovePlan(Communicator& group, const std::vector<std::vector<int64_t>>& departures,
                   std::vector<int64_t> receive_rows, int64_t rows, at::Device device)
    : group_(&group), receive_rows_(std::move(receive_rows)), rows_(rows) {
  std::vector<int64_t> sent;
  for (const std::vector<int64_t>& to_member : departures) {
    send_rows_.push_back(std::ssize(to_member));
    sent.insert(sent.end(), to_member.begin(), to_member.end());
  }
  if (!std::ranges::equal(sent, std::views::iota(int64_t{0}, rows)))
    sent_ = to_tensor(sent, device);
}

at::Tensor MovePlan::forward(const at::Tensor& rows) const {
  const InPhase phase(Phase::kExchange);
  return group_->all_to_all(sent_.defined() ? rows.index_select(0, sent_) : rows, send_rows_,
                            receive_rows_, "utterances on their way to their experts' ranks");
}

at::Tensor MovePlan::backward(const at::Tensor& grad) const {
  const InPhase phase(Phase::kExchange);
  at::Tensor returned =
      group_->all_to_all(grad, receive_rows_, send_rows_, "the gradients of moved utterances");
  if (!sent_.defined()) return returned;
  return grad.new_zeros({rows_, grad.size(1)}).index_add_(0, sent_, returned);
}

}  // namespace modex
