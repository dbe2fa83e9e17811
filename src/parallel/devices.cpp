#include "parallel/devices.h"

#include <algorithm>
#include <map>

#include "core/error.h"

namespace modex {

bool wants_nccl(CommunicatorKind setting, std::span<const std::string> cards) {
  const auto rank_of = [&](auto card) { return card - cards.begin(); };
  const auto without = std::ranges::find(cards, "");
  const auto with = std::ranges::find_if_not(cards, &std::string::empty);
  if (with == cards.end()) {
    if (setting == CommunicatorKind::kNccl)
      throw InputError("parallel.communicator is nccl, which needs GPUs, but the device is cpu");
    return false;
  }
  if (without != cards.end()) {
    throw InputError(
        "rank {} has a GPU but rank {} has none; give every rank one, or set device=cpu",
        rank_of(with), rank_of(without));
  }
  std::map<std::string, size_t> first_user;
  for (size_t rank = 0; rank < cards.size(); ++rank) {
    const size_t first = first_user.emplace(cards[rank], rank).first->second;
    if (first == rank) continue;
    if (setting != CommunicatorKind::kNccl) return false;
    throw InputError(
        "parallel.communicator is nccl, which needs a GPU for each rank, but ranks {} and {} share "
        "one; start fewer ranks, or use mpi",
        first, rank);
  }
  return setting == CommunicatorKind::kNccl ||
         (setting == CommunicatorKind::kAuto && cards.size() > 1);
}

}  // namespace modex
