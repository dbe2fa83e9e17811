#include "parallel/nccl/gpu.h"

namespace modex {
namespace {

constexpr const char* kNoCuda = "this build has no CUDA (launch/setup --cuda makes one that has)";

[[noreturn]] void refuse() { throw Error("{}", kNoCuda); }

}  // namespace

std::string gpu_support() { return ""; }

VisibleGpus visible_gpus() { return {.problem = kNoCuda}; }

Gpu use_gpu(c10::Device /*device*/) { refuse(); }

std::unique_ptr<Communicator> connect_gpus(Communicator& /*host*/, c10::Device /*device*/) {
  refuse();
}

void wait_for_gpu(c10::Device /*device*/) { refuse(); }

int64_t peak_gpu_bytes(c10::Device /*device*/) { refuse(); }

}  // namespace modex
