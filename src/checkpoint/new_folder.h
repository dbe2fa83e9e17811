#pragma once

#include <filesystem>
#include <functional>

#include "checkpoint/manifest.h"

// Making one model's folder out of others.
namespace modex {

/// Calls `fill` with a hidden folder, and then names that `out`, which must not hold anything.
/// If `fill` throws, nothing is left.
void write_new_folder(const std::filesystem::path& out,
                      const std::function<void(const std::filesystem::path&)>& fill);

/// Checks `file` of `folder`, copies it to `target`, and returns its checksum.
std::string copy_verified(const Checksums& checksums, const std::filesystem::path& folder,
                          const std::string& file, const std::filesystem::path& target);

}  // namespace modex
