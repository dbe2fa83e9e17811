#pragma once

#include <cstdint>

#include "core/enums.h"
#include "kernels/cpu/simd.h"

// A CPU kernel is compiled once for each instruction set, and one is picked as the program runs, so
// that a build from a login node suits any compute node.
namespace modex::cpu {

enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512, kAvx512Vnni, kAvx512Bf16 };

constexpr auto enum_names(Isa /*any*/) {
  return name_list("baseline", "avx2", "avx512", "avx512_vnni", "avx512_bf16");
}

Isa best_isa();
/// The best up to MODEX_MAX_CPU_ISA. Tests change it, to reach the other kernels.
Isa& isa();
inline bool has_bf16() { return isa() == Isa::kAvx512Bf16; }
/// Whether it has Intel's matrix unit for bf16.
bool has_amx();

#if defined(__x86_64__)
#define MODEX_AVX512_BF16 MODEX_AVX512 ",avx512bf16"

struct SimdWithBf16 : Simd<16> {
  /// Each lane of `sums` gains the dot product of two pairs of bf16 numbers.
  [[gnu::target(MODEX_AVX512_BF16)]] static void add_pairs(Floats& sums, const Words& a,
                                                           const Words& b) {
    // Not the intrinsic, whose header takes longer to compile than most files.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  }
};

template <typename Kernel>
[[gnu::target(MODEX_AVX2), gnu::flatten, gnu::noinline]] void with_avx2(const Kernel kernel) {
  kernel(Simd<8>{});
}

template <typename Kernel>
[[gnu::target(MODEX_AVX512), gnu::flatten, gnu::noinline]] void with_avx512(const Kernel kernel) {
  kernel(Simd<16>{});
}

template <typename Kernel>
[[gnu::target(MODEX_AVX512_BF16), gnu::flatten, gnu::noinline]] void with_avx512_bf16(
    const Kernel kernel) {
  kernel(SimdWithBf16{});
}
#endif

template <typename Kernel>
[[gnu::noinline]] void with_baseline(const Kernel kernel) {
  kernel(Simd<4>{});
}

/// Calls `kernel(Simd<N>{})`, compiled with all that it calls for this processor's vectors.
template <typename Kernel>
void vectorized(const Kernel& kernel) {
#if defined(__x86_64__)
  if (isa() >= Isa::kAvx512) return with_avx512(kernel);
  if (isa() == Isa::kAvx2) return with_avx2(kernel);
#endif
  with_baseline(kernel);
}

/// The same, with `SimdWithBf16` where the processor has it.
template <typename Kernel>
void vectorized_with_bf16(const Kernel& kernel) {
#if defined(__x86_64__)
  if (isa() == Isa::kAvx512Bf16) return with_avx512_bf16(kernel);
#endif
  vectorized(kernel);
}

}  // namespace modex::cpu
