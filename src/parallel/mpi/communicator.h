#pragma once

#include "parallel/communicator.h"
#include "parallel/mpi/waiter.h"

namespace modex {

/// Takes ownership of `comm`. Tensors on another device are staged through the host.
std::unique_ptr<Communicator> make_mpi_communicator(MPI_Comm comm, MpiWaiter& waiter);

}  // namespace modex
