#include "cli/version.h"

#include <torch/version.h>

#include <format>

#include "parallel/backends/gpu.h"
#include "parallel/backends/mpi_session.h"

namespace modex {

std::string version_text() {
  const std::string gpus = gpu_support();
  return std::format("modex {}\nlibtorch {}\nMPI: {}\nHDF5 {}\n{}", MODEX_VERSION, TORCH_VERSION,
                     MpiSession::library(), MODEX_HDF5_VERSION,
                     gpus.empty() ? "without CUDA or NCCL" : gpus);
}

}  // namespace modex
