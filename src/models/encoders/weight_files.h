#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/json.h"

namespace modex {

constexpr const char* kWholeWeights = "model.safetensors";
constexpr const char* kWeightsIndex = "model.safetensors.index.json";

/// The files that an index names, each once. They lie beside it.
std::vector<std::string> shards_in(const Json& index);
/// The names of a Hugging Face folder's safetensors files: the whole one, or else its shards.
std::vector<std::string> pretrained_weight_files(const std::filesystem::path& folder);

}  // namespace modex
