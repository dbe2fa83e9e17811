#pragma once

#include <memory>

#include "parallel/communicator.h"
#include "parallel/nccl/side_stream.h"

namespace modex {

/// The ranks of `host`, which all call this together, each with a GPU of its own. Tensors travel
/// over NCCL on `stream`, and host messages as before.
std::unique_ptr<Communicator> make_nccl_communicator(Communicator& host,
                                                     std::unique_ptr<SideStream> stream);

}  // namespace modex
