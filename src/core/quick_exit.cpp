#include "core/quick_exit.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

// Weak, since this library does not link OpenMP.
extern "C" [[gnu::weak]] int omp_pause_resource_all(int kind);

namespace modex {

// Handlers run in reverse, so those of HDF5, CUDA and profilers, which come later, still do.
void skip_library_teardown() {
  const auto leave = [](int status, void* /*unused*/) {
    std::cout.flush();
    std::cerr.flush();
    std::fflush(nullptr);
    // LLVM's OpenMP would leave a file in /dev/shm.
    constexpr int kHardPause = 2;
    if (omp_pause_resource_all != nullptr) omp_pause_resource_all(kHardPause);
    ::_exit(status);
  };
  ::on_exit(leave, nullptr);
}

}  // namespace modex
