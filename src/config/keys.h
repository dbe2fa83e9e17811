#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/run.h"

namespace modex {

/// A dotted config key, bound to its member of one RunConfig.
struct ConfigKey {
  std::string name;
  /// Throws an InputError that says which values are valid.
  std::function<void(const std::string&)> set;
  std::function<std::string()> get;
  /// False for a key that only says where or how long a run goes, and so may differ when it is
  /// rerun.
  bool shapes_result = true;
  /// The only task that has this key. Nothing for all.
  std::optional<TaskKind> task;

  bool applies_to(const RunConfig& config) const {
    return task.value_or(config.task) == config.task;
  }
};

/// A whole number from 1.
ConfigKey count_key(const std::string& name, int& member, int highest);

/// Every fixed key, then one for each domain that `config` gives experts of its own.
std::vector<ConfigKey> config_keys(RunConfig& config);

/// The section whose keys are the names of domains, and `default`. A value for the section itself
/// is that of `default`.
constexpr std::string_view kExpertsSection = "model.experts_per_domain";
/// A key in that section, which it adds to `config`. Nothing for any other name.
std::optional<ConfigKey> experts_key(RunConfig& config, const std::string& name);

}  // namespace modex
