#pragma once

#include <c10/core/Device.h>

#include <string>

#include "parallel/backends/mpi_session.h"

namespace modex {

struct Runtime {
  c10::Device device;
  int threads = 1;
};

/// Picks this rank's device and sets its threads, 0 meaning its share of the cores. All ranks call
/// it.
Runtime start_runtime(MpiSession& session, const std::string& device, int threads = 0);

}  // namespace modex
