#include "nn/geglu.h"

#include "kernels/cpu/geglu.h"
#include "kernels/launch.h"

namespace modex {

at::Tensor geglu(const at::Tensor& x) {
  constexpr int64_t kRowsPerTask = 32;
  const kernels::Launcher launch(x.device());
  at::Tensor out = x.new_empty({x.size(0), x.size(1) / 2});
  kernels::with_type(x, [&]<typename T>() {
    const kernels::Geglu<T> kernel{out.size(1), launch.data<T>(x), launch.data<T>(out)};
    if (!x.is_cpu()) return launch.warps(kernel, x.size(0));
    at::parallel_for(0, x.size(0), kRowsPerTask,
                     [&](int64_t begin, int64_t end) { cpu::geglu(kernel, begin, end); });
  });
  return out;
}

at::Tensor geglu_grads(const at::Tensor& grad, const at::Tensor& slopes) {
  const kernels::Launcher launch(grad.device());
  kernels::with_type(grad, [&]<typename T>() {
    launch.warps(
        kernels::GegluBackward<T>{grad.size(1), launch.data<T>(grad), launch.data<T>(slopes)},
        grad.size(0));
  });
  return slopes;
}

}  // namespace modex
