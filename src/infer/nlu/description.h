#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/nlu/spec.h"
#include "text/tokenizer.h"

namespace modex {

/// All of a saved model but its weights.
struct NluDescription {
  NluSpec spec;
  TokenizerSpec tokenizer;
  /// The config keys that its major version was trained with, which its updates start from.
  std::map<std::string, std::string> settings;

  static NluDescription read(const std::filesystem::path& folder);
  /// Also recovers the settings of a model of format 1 or 2, if its run folder is around it.
  static NluDescription read_to_derive(const std::filesystem::path& folder);
  /// Writes the tokenizer into a model folder, and returns the rest for its manifest.
  nlohmann::ordered_json write(const std::filesystem::path& folder) const;
};

}  // namespace modex
