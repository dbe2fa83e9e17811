#pragma once

#include <span>
#include <string>

#include "config/parallel.h"

namespace modex {

/// Which of its `visible` GPUs a rank takes. Ranks that outnumber them share them.
inline int gpu_for(int local_rank, int visible) { return local_rank % visible; }

/// Whether tensors travel over NCCL. `setting` is parallel.communicator, and `cards` identifies
/// each rank's GPU, or is empty for a rank on the CPU. Throws if the ranks cannot work that way.
bool wants_nccl(CommunicatorKind setting, std::span<const std::string> cards);

/// Whether two ranks have the same card. NCCL refuses that unless it takes them for two hosts.
bool share_a_card(std::span<const std::string> cards);

/// Whether a rank that sees `visible` GPUs is blind to one of `node_cards`, those of its node's
/// ranks, as under `--gpus-per-task=1`. NCCL then loses NVLink without a word, or fails.
bool misses_cards(int visible, std::span<const std::string> node_cards);

}  // namespace modex
