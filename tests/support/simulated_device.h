#pragma once

#include <c10/core/Device.h>

#include <cstdint>

namespace modex {

/// A libtorch device that computes on the CPU, but is as strict as a GPU: it refuses to mix its
/// tensors with the host's, and fresh memory holds NaN. On it, modex takes the paths of a GPU.
c10::Device simulated_device();

/// How often the host would have waited for a real device's queue to empty so far.
int64_t simulated_host_waits();

/// The kernels launched on it so far: libtorch's operations and ours. Copies to and from the host
/// are not kernels.
int64_t simulated_launches();

/// The calls of the grouped matrix product on it so far.
int64_t simulated_grouped_products();

}  // namespace modex
