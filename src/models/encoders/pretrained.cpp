#include "models/encoders/pretrained.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/error.h"
#include "models/encoders/layer.h"
#include "nn/safetensors.h"

namespace modex {
namespace {

constexpr const char* kSegment = "embeddings.segment";

// Heads for other tasks, and buffers that hold no weights.
constexpr auto kUnused =
    std::to_array<std::string_view>({"pooler.", "cls.", "lm_head.", "classifier.", "qa_outputs.",
                                     "embeddings.position_ids", "embeddings.token_type_ids"});

/// The Hugging Face tensors that are stacked to make one of ours.
std::vector<std::string> sources_of(const std::string& name) {
  static const std::map<std::string, std::vector<std::string>> kSources = {
      {"embeddings.words", {"embeddings.word_embeddings.weight"}},
      {"embeddings.positions", {"embeddings.position_embeddings.weight"}},
      {kSegment, {"embeddings.token_type_embeddings.weight"}},
      {"embeddings.norm.weight", {"embeddings.LayerNorm.weight"}},
      {"embeddings.norm.bias", {"embeddings.LayerNorm.bias"}},
      {"qkv", {"attention.self.query", "attention.self.key", "attention.self.value"}},
      {"attention_output", {"attention.output.dense"}},
      {"attention_norm", {"attention.output.LayerNorm"}},
      {"up", {"intermediate.dense"}},
      {"down", {"output.dense"}},
      {"output_norm", {"output.LayerNorm"}}};
  if (!name.starts_with("layer.")) return kSources.at(name);
  // layer.<number>.<part>.<weight or bias>
  const size_t end = name.rfind('.');
  const size_t begin = name.rfind('.', end - 1) + 1;
  std::vector<std::string> sources = kSources.at(name.substr(begin, end - begin));
  for (std::string& source : sources)
    source = format_text("encoder.{}{}{}", name.substr(0, begin), source, name.substr(end));
  return sources;
}

// Drops the wrapper's prefix, and updates the layer norm names of early BERT files.
std::string standard_name(std::string name) {
  for (const std::string_view prefix : {"bert.", "roberta."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with("LayerNorm.gamma")) name.replace(name.rfind('.'), name.size(), ".weight");
  if (name.ends_with("LayerNorm.beta")) name.replace(name.rfind('.'), name.size(), ".bias");
  return name;
}

void check_names(const UnitRegistry& registry, const std::map<std::string, std::string>& stored,
                 const fs::path& file) {
  std::set<std::string> needed;
  for (const Unit& unit : registry.units()) {
    if (unit.role == Unit::Role::kHead) continue;
    for (const Parameter& parameter : unit.parameters) {
      if (is_delta(parameter.name)) continue;
      for (const std::string& source : sources_of(parameter.name)) needed.insert(source);
    }
  }
  std::vector<std::string> unexpected;
  for (const auto& [name, name_in_file] : stored) {
    const bool unused =
        std::ranges::any_of(kUnused, [&](auto start) { return name.starts_with(start); });
    if (needed.erase(name) == 0 && !unused) unexpected.push_back(name_in_file);
  }
  if (needed.empty() && unexpected.empty()) return;
  throw InputError(
      "{} does not match its config.json{}{}", file.string(),
      needed.empty() ? "" : "; missing tensors: " + listing({needed.begin(), needed.end()}),
      unexpected.empty() ? "" : "; unexpected tensors: " + listing(unexpected));
}

}  // namespace

std::map<std::string, at::Tensor> as_pretrained(const std::string& name, const at::Tensor& tensor) {
  const std::vector<std::string> sources = sources_of(name);
  const std::vector<at::Tensor> parts =
      (name == kSegment ? tensor.unsqueeze(0) : tensor).chunk(std::ssize(sources));
  std::map<std::string, at::Tensor> tensors;
  for (size_t i = 0; i < sources.size(); ++i) tensors[sources[i]] = parts.at(i);
  return tensors;
}

void load_pretrained(const UnitRegistry& registry, const fs::path& folder, const UnitSet& units) {
  const fs::path file = folder / "model.safetensors";
  SafetensorsReader reader(file);
  std::map<std::string, std::string> stored;
  for (const std::string& name : reader.names()) stored[standard_name(name)] = name;
  check_names(registry, stored, file);

  for (const Unit& unit : registry.units()) {
    if (unit.role == Unit::Role::kHead || !unit.held() || !units(unit)) continue;
    for (const Parameter& parameter : unit.parameters) {
      if (is_delta(parameter.name)) continue;
      const std::vector<std::string> sources = sources_of(parameter.name);
      if (parameter.name == kSegment) {
        const at::Tensor types = reader.read(stored.at(sources[0]));
        if (types.dim() != 2 || types.size(0) < 1 || types.size(1) != parameter.shape[0]) {
          throw InputError("{}: tensor '{}' has the wrong shape", file.string(), sources[0]);
        }
        parameter.value.copy_(types[0]);
        continue;
      }
      const std::vector<at::Tensor> parts = parameter.value.chunk(std::ssize(sources));
      for (size_t i = 0; i < sources.size(); ++i) reader.read_into(stored.at(sources[i]), parts[i]);
    }
    unit.round_values();
  }
}

}  // namespace modex
