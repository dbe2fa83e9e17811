#pragma once

#include <memory>

#include "parallel/communicator.h"
#include "parallel/nccl/side_stream.h"

namespace modex {

/// How long NCCL may take to form a group once all its ranks are there.
constexpr double kNcclJoinSeconds = 300;

/// The ranks of `host`, which all call this together. Tensors travel over NCCL on `stream`, or on a
/// sibling of it for each group that is split off, and host messages as before.
std::unique_ptr<Communicator> make_nccl_communicator(Communicator& host,
                                                     std::unique_ptr<SideStream> stream,
                                                     double join_seconds = kNcclJoinSeconds);

}  // namespace modex
