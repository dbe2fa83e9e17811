#pragma once

#include <c10/macros/Macros.h>
#include <c10/util/BFloat16.h>

#include <cstdint>

namespace modex::kernels {

/// N neighbouring numbers, which a GPU thread moves with one instruction and computes on in fp32.
/// Their address must be a multiple of their size.
template <int N>
struct Pack {
  float lanes[N] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host code.

  template <typename T>
  C10_HOST_DEVICE static Pack load(const T* from) {
    const Stored<T> stored = *reinterpret_cast<const Stored<T>*>(from);
    Pack pack;
    for (int i = 0; i < N; ++i) pack.lanes[i] = static_cast<float>(stored.lanes[i]);
    return pack;
  }

  template <typename T>
  C10_HOST_DEVICE void store(T* to) const {
    Stored<T> stored;
    for (int i = 0; i < N; ++i) stored.lanes[i] = static_cast<T>(lanes[i]);
    *reinterpret_cast<Stored<T>*>(to) = stored;
  }

  C10_HOST_DEVICE void add_scaled(float factor, const Pack& other) {
    for (int i = 0; i < N; ++i) lanes[i] += factor * other.lanes[i];
  }

 private:
  template <typename T>
  struct alignas(N * sizeof(T)) Stored {
    T lanes[N];  // NOLINT(modernize-avoid-c-arrays)
  };
};

/// The lanes of the widest pack.
constexpr int kWide = 8;

}  // namespace modex::kernels
