#include "models/encoders/weight_files.h"

#include <set>

namespace modex {

std::vector<std::string> shards_in(const Json& index) {
  std::set<std::string> files;
  for (const Json& entry : index.at("weight_map")) {
    const std::string file = entry;
    const bool plain = std::ranges::all_of(file, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    });
    if (!plain || !file.ends_with(".safetensors")) {
      throw InputError("{} names {}, which is not a safetensors file beside it", kWeightsIndex,
                       entry.dump());
    }
    files.insert(file);
  }
  if (files.empty()) throw InputError("{} names no files", kWeightsIndex);
  return {files.begin(), files.end()};
}

std::vector<std::string> pretrained_weight_files(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / kWholeWeights)) return {kWholeWeights};
  if (std::filesystem::exists(folder / kWeightsIndex))
    return read_json(folder / kWeightsIndex, shards_in);
  throw InputError(
      "there is no {} or {} in {}. Other formats, such as pytorch_model.bin, are not read; "
      "transformers' save_pretrained converts them",
      kWholeWeights, kWeightsIndex, folder.string());
}

}  // namespace modex
