#pragma once

#include <cstdint>

namespace modex {

constexpr int64_t kLanes = 8;
/// Floats that the CPU computes on together, at any address.
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

inline const Lanes& lanes_at(const float* first) { return *reinterpret_cast<const Lanes*>(first); }
inline Lanes& lanes_at(float* first) { return *reinterpret_cast<Lanes*>(first); }

}  // namespace modex
