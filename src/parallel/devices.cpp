#include "parallel/devices.h"

#include <algorithm>
#include <set>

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
  return setting == CommunicatorKind::kNccl ||
         (setting == CommunicatorKind::kAuto && cards.size() > 1 && !share_a_card(cards));
}

bool share_a_card(std::span<const std::string> cards) {
  return std::set(cards.begin(), cards.end()).size() < cards.size();
}

bool misses_cards(int visible, std::span<const std::string> node_cards) {
  return visible < std::ssize(std::set(node_cards.begin(), node_cards.end()));
}

}  // namespace modex
