#pragma once

#include <filesystem>

// The hidden files and folders that hold work until it is whole.
namespace modex {

/// An unused name in `folder`. It first clears away what dead processes have left there.
std::filesystem::path new_partial(const std::filesystem::path& folder);
/// Removes whatever still has that name.
void discard_partial(const std::filesystem::path& partial);
/// For a process that is about to end. Any later call of the two above waits for ever.
void discard_all_partials();

}  // namespace modex
