#pragma once

#include <cstdint>
#include <string>

namespace modex {

/// The most that this machine, or this job's control group, can hold, swap included.
int64_t host_memory_limit();

/// The most memory that this process has had resident.
int64_t peak_resident_bytes();

/// Such as "1.25 GB".
std::string bytes_text(double bytes);

}  // namespace modex
