#include "run/nlu/ceiling.h"

#include <ATen/ops/randn.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stopwatch.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/register_rate.h"
#include "kernels/gemm.h"

namespace modex {
namespace {

constexpr double kSecondsPerSample = 0.25;
constexpr double kLongEnoughProduct = 0.01;
// Not powers of two, whose rows evict each other from a CPU's caches. There, larger sizes than
// these are no faster, and would show in the peak memory.
constexpr int64_t kSmallest = 288;
constexpr int64_t kLargestOnCpu = 1152;
constexpr int64_t kLargestOnGpu = 9216;

double flops_of(int64_t size) { return 2 * std::pow(size, 3); }

}  // namespace

Ceiling::Ceiling(const DeviceContext& context, std::function<void()> settle)
    : channel_(&context.world->channel()),
      options_(at::device(context.device).dtype(context.precision)),
      settle_(std::move(settle)) {
  if (context.device.is_cpu() && (context.precision == at::kFloat || !cpu::has_amx())) return;
  size_ = kSmallest;
  const int64_t largest = context.device.is_cpu() ? kLargestOnCpu : kLargestOnGpu;
  while (size_ < largest && flops_of(size_) / run(size_, 0) < kLongEnoughProduct) size_ *= 2;
}

double Ceiling::run(int64_t size, double seconds) const {
  const at::Tensor matrix = at::randn({size, size}, options_);
  const at::Tensor product = gemm(matrix, matrix.t());  // The first also sets the library up.
  settle_();
  const Stopwatch watch;
  double flops = 0;
  do {
    gemm_into(product, matrix, matrix.t());
    settle_();
    flops += flops_of(size);
  } while (watch.seconds() < seconds);
  return flops / watch.seconds();
}

void Ceiling::sample() {
  channel_->barrier("the ranks to measure their ceiling");
  const double own =
      size_ > 0 ? run(size_, kSecondsPerSample)
                : cpu::register_rate(options_.dtype() == at::kBFloat16, kSecondsPerSample / 4);
  const auto rates = channel_->all_gather(own, "the ranks' ceilings");
  rates_.push_back(std::reduce(rates.begin(), rates.end()));
}

double Ceiling::mean() const {
  return std::reduce(rates_.begin(), rates_.end()) / static_cast<double>(rates_.size());
}

double Ceiling::best() const { return std::ranges::max(rates_); }

}  // namespace modex
