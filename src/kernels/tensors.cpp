#include "kernels/tensors.h"

#include <sys/mman.h>

#include <memory>

namespace modex {

at::Tensor large_zeros(int64_t size, const at::TensorOptions& options) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const at::Tensor tensor = at::empty({size}, options);
  void* start = tensor.data_ptr();
  size_t bytes = tensor.nbytes();
  // Only advice: a kernel that has them turned off ignores it.
  if (tensor.is_cpu() && std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    ::madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return tensor.zero_();
}

}  // namespace modex
