#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "config/run.h"

namespace modex {

/// Reads a YAML file, then `key=value` overrides. Unknown keys and bad values are InputErrors.
/// A relative path in the file is looked for beside the file first; paths that exist become
/// absolute.
RunConfig load_config(const std::filesystem::path& file,
                      const std::vector<std::string>& overrides = {});

/// Every key, in a form that `load_config` reads back.
std::string config_to_yaml(RunConfig config);

using Settings = std::map<std::string, std::string>;

/// Every key, and the way back. Each value is checked by itself alone.
Settings all_settings(RunConfig config);
RunConfig with_settings(const Settings& settings);

/// As `load_config`, with `settings` in place of the file.
RunConfig config_from(const Settings& settings, const std::vector<std::string>& overrides);
/// Those that a model keeps for its updates.
Settings settings_to_keep(RunConfig config);

/// The keys that decide which model a run trains.
Settings result_settings(RunConfig config);

/// The settings that differ, each with both values.
std::vector<std::string> differences_between(const Settings& before, const Settings& now);
/// The same, where `recorded` is a run's. What is `auto` now takes the value that the run has.
std::vector<std::string> changes_since(Settings recorded, Settings now);
/// Those in which `now` differs from an earlier run's config.
std::vector<std::string> config_differences(Settings before, const RunConfig& now);

}  // namespace modex
