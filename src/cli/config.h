#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "train/config.h"

namespace modex {

/// Reads a YAML file, then `key=value` overrides. Unknown keys and bad values are InputErrors.
/// A relative path in the file is looked for beside the file first; all paths come back absolute.
RunConfig load_config(const std::filesystem::path& file,
                      const std::vector<std::string>& overrides = {});

/// Every key, in a form that `load_config` reads back.
std::string config_to_yaml(RunConfig config);

/// The keys in which two configs would train different models, each with both values.
std::vector<std::string> config_differences(RunConfig before, RunConfig after);

}  // namespace modex
