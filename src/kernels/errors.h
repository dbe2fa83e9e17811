#pragma once

#include <exception>
#include <string>

namespace modex {

/// Whether an allocation failed, on the host or on a GPU.
bool is_out_of_memory(const std::exception& error);

/// Its message, without the backtrace that libtorch adds.
std::string message_of(const std::exception& error);

}  // namespace modex
