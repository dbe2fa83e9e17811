#pragma once

#include <c10/macros/Macros.h>
#include <c10/util/BFloat16.h>

#include <bit>
#include <cstdint>
#include <type_traits>

// What a kernel's text needs in order to mean the same on a GPU and on the host.
namespace modex::kernels {

/// A GPU gives an item of a warp kernel to 32 threads, and the host to the lanes of its vectors.
/// Code outside these calls runs on all of them alike, and must not write. Each call sees what the
/// calls before it wrote.
struct HostWarp {
  /// The item's own floats, as many as its launch asked for.
  float* scratch;

  /// The calls of `visit` must be independent.
  void for_each(int64_t count, auto visit) const {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) visit(i);
  }
  float sum(int64_t count, auto term) const {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < count; ++i) total += term(i);
    return total;
  }
  float highest(int64_t count, auto term) const {
    float most = term(0);
    for (int64_t i = 1; i < count; ++i) most = term(i) > most ? term(i) : most;
    return most;
  }
  void once(auto action) const { action(); }
};

/// Whether a kernel's items add to the same numbers. The host then takes them one by one, in order.
template <typename Kernel>
concept Atomic = Kernel::kAtomic;

/// For such a kernel. Returns what was there.
template <typename T>
C10_HOST_DEVICE T add_atomically(T* sum, T term) {
#if defined(__CUDA_ARCH__)
  return atomicAdd(sum, term);
#else
  const T before = *sum;
  *sum += term;
  return before;
#endif
}

/// Rounds to the nearest T. On the host libtorch's own has a branch, which stops vectorizing.
template <typename T>
C10_HOST_DEVICE void put(T* to, float x) {
#if !defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, c10::BFloat16>) {
    const auto bits = std::bit_cast<uint32_t>(x);
    const uint32_t nearest = bits + 0x7fffU + ((bits >> 16U) & 1U);
    to->x = static_cast<uint16_t>(((bits & 0x7fffffffU) > 0x7f800000U ? ~0U : nearest) >> 16U);
    return;
  }
#endif
  *to = static_cast<T>(x);
}

C10_HOST_DEVICE inline float get(const float* from) { return *from; }
C10_HOST_DEVICE inline float get(const c10::BFloat16* from) {
#if defined(__CUDA_ARCH__)
  return static_cast<float>(*from);
#else
  return std::bit_cast<float>(uint32_t{from->x} << 16U);
#endif
}

/// Two kernels that do not depend on each other, in one launch.
template <typename First, typename Second>
struct Both {
  static constexpr bool kAtomic = true;

  First first;
  int64_t first_items;
  Second second;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    item < first_items ? first(item) : second(item - first_items);
  }
};

}  // namespace modex::kernels
