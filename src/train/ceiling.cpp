#include "train/ceiling.h"

#include <ATen/ops/mm.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stopwatch.h"

namespace modex {
namespace {

constexpr int kRounds = 4;
constexpr double kSecondsPerRound = 0.15;
constexpr double kLongEnoughProduct = 0.01;
constexpr int64_t kSmallest = 256;

}  // namespace

double gemm_ceiling(const Site& site, const std::function<void()>& settle) {
  // On a CPU, larger ones are no faster and would show in the peak memory.
  const int64_t largest = site.device.is_cpu() ? 1024 : 8192;
  at::Tensor a;
  at::Tensor product;
  const auto multiply = [&] {
    at::mm_out(product, a, a.t());
    settle();
  };
  for (int64_t size = kSmallest; size <= largest; size *= 2) {
    a = at::randn({size, size}, at::device(site.device).dtype(site.precision));
    product = a.new_empty(a.sizes());
    multiply();  // The first of a size also sets the library up.
    const Stopwatch watch;
    multiply();
    if (watch.seconds() > kLongEnoughProduct) break;
  }

  // In each round all ranks run at once, as they do in training.
  Channel& channel = site.world->channel();
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    channel.barrier("the ranks to measure their ceiling");
    const Stopwatch watch;
    double flops = 0;
    for (; watch.seconds() < kSecondsPerRound; flops += 2 * std::pow(a.size(0), 3)) multiply();
    const auto rates = channel.all_gather(flops / watch.seconds(), "the ranks' ceilings");
    best = std::max(best, std::reduce(rates.begin(), rates.end()));
  }
  return best;
}

}  // namespace modex
