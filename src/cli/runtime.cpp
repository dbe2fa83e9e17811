#include "cli/runtime.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

#include "core/error.h"
#include "core/log.h"
#include "parallel/cores.h"

namespace modex {
namespace {

c10::Device choose_device(const std::string& name, int local_rank) {
  const int gpus = name != "cpu" && at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0;
  if (name == "cuda" && gpus == 0)
    throw InputError("device is cuda, but this build of modex sees no GPU");
  if (gpus == 0) return c10::kCPU;
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(local_rank % gpus)};
}

// Each step frees and reallocates the same megabytes. By default glibc hands them back to the
// kernel, and faulting them in again costs more than most operations on them.
void keep_freed_memory() {
  constexpr int kLargestFromHeap = 32 << 20;
  constexpr int kKeptFree = 1 << 30;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, kKeptFree);
}

}  // namespace

Runtime start_runtime(MpiSession& session, const std::string& device, int threads) {
  keep_freed_memory();
  // Idle weights' moments decay into denormal numbers, which are very slow on many CPUs.
  at::globalContext().setFlushDenormal(true);
  const int share = available_threads(session.node().channel());
  if (threads > 0 || !environment("OMP_NUM_THREADS"))
    at::set_num_threads(threads > 0 ? threads : share);
  return {choose_device(device, session.node().rank()), at::get_num_threads()};
}

}  // namespace modex
