#include "kernels/errors.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <array>
#include <new>

namespace modex {

bool is_out_of_memory(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr) {
    return true;
  }
  // The CPU's allocator, and CUDA's libraries, throw errors of no special type.
  const auto* from_torch = dynamic_cast<const c10::Error*>(&error);
  return from_torch != nullptr &&
         std::ranges::any_of(
             std::array{"can't allocate memory", "out of memory", "ALLOC_FAILED"},
             [&](const char* sign) { return from_torch->msg().find(sign) != std::string::npos; });
}

std::string message_of(const std::exception& error) {
  const auto* from_torch = dynamic_cast<const c10::Error*>(&error);
  return from_torch != nullptr ? from_torch->what_without_backtrace() : error.what();
}

}  // namespace modex
