#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "parallel/channel.h"

// One path can name different files on different hosts. All ranks call these together, and all
// throw the same InputError. With one rank they do nothing.
namespace modex {

/// Throws unless `identify` returns on each of the first `ranks` what it does on rank 0. `what`
/// names the thing, as in "the store a.h5".
void check_same_on_ranks(Channel& channel, const std::string& what,
                         const std::function<std::string()>& identify, int ranks = INT32_MAX);

/// Throws unless rank 0 sees what the others write in a run's folder.
void check_folder_is_shared(Channel& channel, const std::filesystem::path& folder);

}  // namespace modex
