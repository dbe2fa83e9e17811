#pragma once

#include "parallel/backends/mpi_waiter.h"
#include "parallel/communicator.h"

namespace modex {

/// Takes ownership of `comm`. Tensors on another device are staged through the host.
std::unique_ptr<Communicator> make_mpi_communicator(MPI_Comm comm, MpiWaiter& waiter);

}  // namespace modex
