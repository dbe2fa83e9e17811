#include "run/version.h"

#include <torch/version.h>

#include "core/format.h"
#include "parallel/mpi/session.h"
#include "parallel/nccl/gpu.h"

namespace modex {

std::string version_number() { return MODEX_VERSION; }

std::string version_text() {
  const std::string gpus = gpu_support();
  return format_text("modex {}\nlibtorch {}\nMPI: {}\nHDF5 {}\n{}", MODEX_VERSION, TORCH_VERSION,
                     MpiSession::library(), MODEX_HDF5_VERSION,
                     gpus.empty() ? "without CUDA or NCCL" : gpus);
}

}  // namespace modex
