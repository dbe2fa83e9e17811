#include "models/encoders/pretrained.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/error.h"
#include "models/encoders/families.h"
#include "models/encoders/layer.h"
#include "models/encoders/weight_files.h"
#include "nn/safetensors.h"

namespace modex {
namespace {

// Heads for other tasks, and buffers that hold no weights.
constexpr auto kUnused = std::to_array<std::string_view>(
    {"pooler.", "cls.", "lm_head.", "vocab_", "head.", "decoder.", "pre_classifier.", "classifier.",
     "qa_outputs.", "embeddings.position_ids", "embeddings.token_type_ids"});

/// The Hugging Face tensors that are stacked to make one of ours, whose name is
/// [layer.<number>.]<part>[.weight or .bias].
std::vector<std::string> sources_of(const FamilyDescription& family, std::string name) {
  std::string kind = ".weight";
  if (name.ends_with(".bias") || name.ends_with(kind)) {
    kind = name.substr(name.rfind('.'));
    name.resize(name.size() - kind.size());
  }
  std::string layer;
  if (constexpr std::string_view kLayer = "layer."; name.starts_with(kLayer)) {
    const size_t part = name.rfind('.') + 1;
    layer = family.layers + name.substr(kLayer.size(), part - kLayer.size());
    name.erase(0, part);
  }
  std::vector<std::string> sources = family.parts.at(name);
  for (std::string& source : sources) source = format_text("{}{}{}", layer, source, kind);
  return sources;
}

// Drops the wrapper's prefix, and updates the layer norm names of early BERT files.
std::string standard_name(const FamilyDescription& family, std::string name) {
  // BERT's and RoBERTa's weights are sometimes published under the other's model type.
  for (const std::string& prefix : {family.prefix, std::string("bert."), std::string("roberta.")}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with("LayerNorm.gamma")) name.replace(name.rfind('.'), name.size(), ".weight");
  if (name.ends_with("LayerNorm.beta")) name.replace(name.rfind('.'), name.size(), ".bias");
  return name;
}

struct StoredTensor {
  std::shared_ptr<SafetensorsReader> file;
  std::string name;
};
/// By their standard names.
using StoredTensors = std::map<std::string, StoredTensor>;

StoredTensors find_tensors(const FamilyDescription& family, const fs::path& folder) {
  StoredTensors stored;
  for (const std::string& file : pretrained_weight_files(folder)) {
    const auto reader = std::make_shared<SafetensorsReader>(folder / file);
    for (const std::string& name : reader->names()) {
      if (!stored.try_emplace(standard_name(family, name), reader, name).second)
        throw InputError("the weights in {} have the tensor '{}' twice", folder.string(), name);
    }
  }
  return stored;
}

void check_names(const UnitRegistry& registry, const FamilyDescription& family,
                 const StoredTensors& stored, const fs::path& folder) {
  std::set<std::string> needed;
  for (const Unit& unit : registry.units()) {
    if (unit.role == Unit::Role::kHead) continue;
    for (const Parameter& parameter : unit.parameters) {
      if (is_delta(parameter.name)) continue;
      for (const std::string& source : sources_of(family, parameter.name)) needed.insert(source);
    }
  }
  std::vector<std::string> unexpected;
  for (const auto& [name, tensor] : stored) {
    const bool unused =
        std::ranges::any_of(kUnused, [&](auto start) { return name.starts_with(start); });
    if (needed.erase(name) == 0 && !unused) unexpected.push_back(tensor.name);
  }
  if (needed.empty() && unexpected.empty()) return;
  throw InputError(
      "the weights in {} do not match its config.json{}{}", folder.string(),
      needed.empty() ? "" : "; missing tensors: " + listing({needed.begin(), needed.end()}),
      unexpected.empty() ? "" : "; unexpected tensors: " + listing(unexpected));
}

}  // namespace

std::map<std::string, at::Tensor> as_pretrained(Family family, const std::string& name,
                                                const at::Tensor& tensor) {
  const std::vector<std::string> sources = sources_of(describe(family), name);
  const std::vector<at::Tensor> parts =
      (name == Embeddings::kSegment ? tensor.unsqueeze(0) : tensor).chunk(std::ssize(sources));
  std::map<std::string, at::Tensor> tensors;
  for (size_t i = 0; i < sources.size(); ++i) tensors[sources[i]] = parts.at(i);
  return tensors;
}

void load_pretrained(const UnitRegistry& registry, const fs::path& folder, const UnitSet& units) {
  const FamilyDescription& family = describe(read_encoder_shape(folder).family);
  const StoredTensors stored = find_tensors(family, folder);
  check_names(registry, family, stored, folder);

  for (const Unit& unit : registry.units()) {
    if (unit.role == Unit::Role::kHead || !unit.held() || !units(unit)) continue;
    for (const Parameter& parameter : unit.parameters) {
      if (is_delta(parameter.name)) continue;
      const std::vector<std::string> sources = sources_of(family, parameter.name);
      if (parameter.name == Embeddings::kSegment) {
        const auto& [file, name] = stored.at(sources[0]);
        const at::Tensor types = file->read(name);
        if (types.dim() != 2 || types.size(0) < 1 || types.size(1) != parameter.shape.back())
          throw InputError("{}: tensor '{}' has the wrong shape", folder.string(), name);
        // An encoder that has only one type gives it to both sentences.
        parameter.value.copy_(parameter.shape.size() > 1 ? types.slice(0, 0, 2) : types[0]);
        continue;
      }
      const std::vector<at::Tensor> parts = parameter.value.chunk(std::ssize(sources));
      for (size_t i = 0; i < sources.size(); ++i) {
        const auto& [file, name] = stored.at(sources[i]);
        file->read_into(name, parts[i]);
      }
    }
    unit.round_values();
  }
}

}  // namespace modex
