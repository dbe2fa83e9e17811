#pragma once

#include <c10/core/Device.h>

#include <cstdint>
#include <memory>
#include <string>

#include "parallel/communicator.h"

// Defined by gpu_cuda.cpp, or by gpu_none.cpp in a build without CUDA. All but `gpu_support` and
// `visible_gpus` need a GPU.
namespace modex {

/// The versions of CUDA and NCCL in this build, or nothing.
std::string gpu_support();

struct VisibleGpus {
  int count = 0;
  /// Why there are none.
  std::string problem;
};
VisibleGpus visible_gpus();

struct Gpu {
  std::string name;
  /// The same in two processes only for the same card, however each numbers it.
  std::string uuid;
  int64_t bytes = 0;
  bool has_bf16 = false;

  static auto fields(auto& self) {
    return std::tie(self.name, self.uuid, self.bytes, self.has_bf16);
  }
};

/// Makes a GPU this thread's current one.
Gpu use_gpu(c10::Device device);

/// The ranks of `host` over NCCL. They all call it together.
std::unique_ptr<Communicator> connect_gpus(Communicator& host, c10::Device device);

/// Waits for the computation queued so far.
void wait_for_gpu(c10::Device device);

/// The most memory that tensors have taken at once since the last call.
int64_t peak_gpu_bytes(c10::Device device);

}  // namespace modex
