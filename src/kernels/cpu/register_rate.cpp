#include "kernels/cpu/register_rate.h"

#include <ATen/Parallel.h>

#include <numeric>
#include <vector>

#include "core/stopwatch.h"
#include "kernels/cpu/isa.h"

namespace modex::cpu {
namespace {

/// Returns the operations that it took.
template <typename S>
double multiply_add_in_registers() {
  constexpr int kRounds = 100'000;
  constexpr int kChains = S::kLanes == 16 ? 24 : 12;  // Enough to keep every unit busy.
  constexpr bool kPairs = requires { &S::add_pairs; };
  // Through memory that the compiler cannot see into, so that it does the arithmetic.
  volatile float unknown = 1;
  const typename S::Floats factor = S::all(unknown * 0.5F);
  typename S::Floats sums[kChains];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) sums[i] = S::all(unknown);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (int i = 0; i < kChains; ++i) {
      if constexpr (kPairs) {
        S::add_pairs(sums[i], S::bits(factor), S::bits(factor));
      } else {
        sums[i] = (sums[i] * factor) + factor;
      }
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) unknown = S::total(sums[i])[0];
  return (kPairs ? 4.0 : 2.0) * S::kLanes * kChains * kRounds;
}

}  // namespace

double register_rate(bool bf16, double seconds) {
  std::vector<double> rates(at::get_num_threads());
  at::parallel_for(0, std::ssize(rates), 1, [&](int64_t thread, int64_t /*end*/) {
    double flops = 0;
    const auto run = [&]<typename S>(S) { flops += multiply_add_in_registers<S>(); };
    const Stopwatch watch;
    do {
      bf16 ? vectorized_with_bf16(run) : vectorized(run);
    } while (watch.seconds() < seconds);
    rates[thread] = flops / watch.seconds();
  });
  return std::reduce(rates.begin(), rates.end());
}

}  // namespace modex::cpu
