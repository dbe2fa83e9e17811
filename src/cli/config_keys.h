#pragma once

#include <functional>
#include <string>
#include <vector>

#include "train/config.h"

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
};

std::vector<ConfigKey> config_keys(RunConfig& config);

}  // namespace modex
