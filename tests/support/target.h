#pragma once

#include "infer/nlu/sharded_model.h"

namespace modex {

/// The device and precision that this run of the tests is for.
struct Target {
  at::Device device = at::kCPU;
  at::ScalarType precision = at::kFloat;

  DeviceContext context(Communicator& world, int replicas = 1) const {
    return {.world = &world, .device = device, .replicas = replicas, .precision = precision};
  }
  /// Picks the tolerance for this precision. bf16 keeps 8 bits of a number, and fp32 24.
  double tolerance(double in_fp32, double in_bf16) const {
    return precision == at::kFloat ? in_fp32 : in_bf16;
  }
};

inline Target& target() {
  static Target instance;
  return instance;
}

}  // namespace modex
