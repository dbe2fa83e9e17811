#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "config/run.h"
#include "parallel/device_context.h"
#include "parallel/mpi/session.h"
#include "parallel/nccl/gpu.h"

namespace modex {

/// This rank's device, threads and communicator, as a config asks for them. All ranks build it
/// together, and it must outlive every model on its site.
class Runtime {
 public:
  Runtime(MpiSession& session, const RunConfig& config);

  const DeviceContext& context() const { return context_; }
  /// Never `auto`, and the same on all ranks.
  Precision precision() const { return precision_; }
  int threads() const { return threads_; }
  const std::optional<Gpu>& gpu() const { return gpu_; }
  /// One line for the log.
  std::string describe() const;

  /// Waits for the device.
  void settle() const;
  /// On a GPU that of its tensors since the last call, and otherwise the process's.
  int64_t peak_memory_bytes() const;

 private:
  void choose_device(DeviceKind kind, int local_rank);

  std::optional<Gpu> gpu_;
  /// Why `device: auto` took the CPU in a build that has CUDA.
  std::string no_gpu_reason_;
  std::unique_ptr<Communicator> nccl_;
  DeviceContext context_;
  Precision precision_ = Precision::kFp32;
  int threads_ = 1;
};

/// The device to ask for in order to run a saved model: 8-bit weights make `auto` the CPU.
DeviceKind device_for_model(DeviceKind asked, const std::filesystem::path& model);

// For a process that works alone, without MPI.
at::Device local_device(DeviceKind kind);
/// Sets the threads of each operation, and returns them. 0 takes all that the process may use.
int start_local_threads(int wanted = 0);

}  // namespace modex
