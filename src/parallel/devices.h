#pragma once

#include <span>
#include <string>

#include "config/parallel.h"

namespace modex {

/// Which of its `visible` GPUs a rank takes. Under `--gpus-per-task=1` each rank sees only its own
/// card, as number 0, so the local rank is not the device's number.
inline int gpu_for(int local_rank, int visible) { return local_rank % visible; }

/// Whether tensors travel over NCCL. `setting` is parallel.communicator, and `cards` identifies
/// each rank's GPU, or is empty for a rank on the CPU. Throws if the ranks cannot work that way.
bool wants_nccl(CommunicatorKind setting, std::span<const std::string> cards);

}  // namespace modex
