#pragma once

#include <filesystem>
#include <string>

namespace modex {

/// Downloads a public data set into the cache unless it is there, and returns its file or folder.
std::filesystem::path fetch_data(const std::string& name);

}  // namespace modex
