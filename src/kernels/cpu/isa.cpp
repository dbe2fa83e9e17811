#include "kernels/cpu/isa.h"

#include <algorithm>

#include "core/log.h"

namespace modex::cpu {

Isa best_isa() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("x86-64-v4")) {
    if (!__builtin_cpu_supports("avx512vnni")) return Isa::kAvx512;
    return __builtin_cpu_supports("avx512bf16") ? Isa::kAvx512Bf16 : Isa::kAvx512Vnni;
  }
  if (__builtin_cpu_supports("x86-64-v3")) return Isa::kAvx2;
#endif
  return Isa::kBaseline;
}

Isa& isa() {
  static Isa chosen = [] {
    const std::string name = environment("MODEX_MAX_CPU_ISA").value_or(name_of(best_isa()));
    if (const std::optional<Isa> most = find_named<Isa>(name)) return std::min(best_isa(), *most);
    throw InputError("MODEX_MAX_CPU_ISA is '{}', but takes one of: {}", name,
                     listing(all_names<Isa>()));
  }();
  return chosen;
}

bool has_amx() {
#if defined(__x86_64__)
  return has_bf16() && __builtin_cpu_supports("amx-bf16");
#else
  return false;
#endif
}

}  // namespace modex::cpu
