#include "nn/loss.h"

#include "kernels/launch.h"

namespace modex {

at::Tensor add_cross_entropy(const at::Tensor& loss, const at::Tensor& logits,
                             const at::Tensor& targets, double weight, double smoothing) {
  const kernels::Launcher launch(logits.device());
  at::Tensor grads = logits.new_empty(logits.sizes());
  launch.warps(
      kernels::CrossEntropy{logits.size(1), launch.data<float>(logits),
                            launch.data<int64_t>(targets), weight, static_cast<float>(smoothing),
                            launch.data<double>(loss), launch.data<float>(grads)},
      logits.size(0));
  return grads;
}

}  // namespace modex
