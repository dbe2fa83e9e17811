#pragma once

#include "parallel/communicator.h"
#include "parallel/mpi/channel.h"

namespace modex {

/// Starts an all-reduce over a channel's ranks. They must wait for their sums in one order.
std::unique_ptr<Work> start_mpi_sum(const MpiChannel& channel, MpiWaiter& waiter,
                                    const at::Tensor& tensor, std::string_view what);

}  // namespace modex
