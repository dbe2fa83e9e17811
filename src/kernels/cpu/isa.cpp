#include "kernels/cpu/isa.h"

namespace modex::cpu {
namespace {

Isa detect_isa() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("x86-64-v4"))
    return __builtin_cpu_supports("avx512bf16") ? Isa::kAvx512Bf16 : Isa::kAvx512;
  if (__builtin_cpu_supports("x86-64-v3")) return Isa::kAvx2;
#endif
  return Isa::kBaseline;
}

}  // namespace

Isa& isa() {
  static Isa best = detect_isa();
  return best;
}

bool has_amx() {
#if defined(__x86_64__)
  return isa() == Isa::kAvx512Bf16 && __builtin_cpu_supports("amx-bf16");
#else
  return false;
#endif
}

}  // namespace modex::cpu
