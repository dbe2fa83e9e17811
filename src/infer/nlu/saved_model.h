#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"
#include "infer/nlu/description.h"

namespace modex {

/// A model folder, and whose each file of weights is. No weights are read.
struct SavedModel {
  using Files = std::vector<std::string>;

  explicit SavedModel(std::filesystem::path path);

  const NluSpec& spec() const { return description.spec; }
  /// Those of `files` that the other model does not have with the same content.
  Files differences(const SavedModel& other, const Files& files) const;
  /// Whether the other model has this domain too, with the same labels, experts and heads.
  bool has_same_domain(const SavedModel& other, const std::string& domain) const;

  std::filesystem::path folder;
  NluDescription description;
  Manifest manifest;
  /// What every domain's answers pass through: the embeddings and the shared layers.
  Files shared;
  /// A separate classifier's encoder.
  Files classifier;
  /// The heads, gate and experts of each branch.
  std::map<std::string, Files> own;
};

}  // namespace modex
