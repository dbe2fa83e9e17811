#pragma once

#include "parallel/backends/mpi_channel.h"
#include "parallel/communicator.h"

namespace modex {

/// Starts an all-reduce over a channel's ranks. They must wait for their sums in one order.
std::unique_ptr<Work> start_mpi_sum(const MpiChannel& channel, MpiWaiter& waiter,
                                    const at::Tensor& tensor, std::string_view what);

}  // namespace modex
