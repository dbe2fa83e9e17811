#include "checkpoint/model_files.h"

#include "checkpoint/manifest.h"
#include "core/hash.h"
#include "core/safetensors.h"

namespace modex {
namespace {

struct WrittenFile {
  std::string path;
  std::string sha256;
  static auto fields(auto& self) { return std::tie(self.path, self.sha256); }
};

std::string file_of(const Unit& unit) { return "units/" + unit.name + ".safetensors"; }

Manifest manifest_of(const fs::path& staged, Json model,
                     const std::vector<std::vector<WrittenFile>>& by_rank) {
  Manifest manifest{.model = std::move(model)};
  for (const auto& files : by_rank) {
    for (const auto& [path, checksum] : files) {
      if (!fs::exists(staged / path)) {
        throw InputError(
            "rank 0 cannot see {}; the run folder must be on a file system that all ranks share",
            (staged / path).string());
      }
      manifest.files[path] = checksum;
    }
  }
  for (const auto& entry : fs::recursive_directory_iterator(staged)) {
    const std::string path = entry.path().lexically_relative(staged).string();
    if (entry.is_regular_file() && !manifest.files.contains(path))
      manifest.files[path] = sha256_of_file(entry.path());
  }
  return manifest;
}

}  // namespace

void ModelWriter::save(const UnitRegistry& registry, Channel& channel, const Describe& describe) {
  const fs::path staged = hidden_sibling(folder_, "partial");
  if (channel.is_root()) {
    fs::remove_all(staged);
    fs::create_directories(staged / "units");
  }
  channel.barrier("the model folder");

  std::vector<WrittenFile> written;
  for (const Unit& unit : registry.units()) {
    if (unit.keeper == channel.rank()) written.push_back({file_of(unit), write_unit(unit, staged)});
  }
  const auto by_rank = channel.gather(written, "the model's files");
  if (channel.is_root()) {
    manifest_of(staged, describe(staged), by_rank).write(staged);
    replace_folder(staged, folder_);
  }
  channel.barrier("the model to be saved");
}

std::string ModelWriter::write_unit(const Unit& unit, const fs::path& staged) {
  const std::string file = file_of(unit);
  if (const auto saved = frozen_checksums_.find(file); saved != frozen_checksums_.end()) {
    std::error_code cannot_link;
    fs::create_hard_link(folder_ / file, staged / file, cannot_link);
    if (cannot_link) fs::copy_file(folder_ / file, staged / file);
    return saved->second;
  }
  std::map<std::string, at::Tensor> tensors;
  for (const Parameter& parameter : unit.parameters) tensors[parameter.name] = parameter.value;
  std::string checksum = write_safetensors(staged / file, tensors);
  if (!unit.trainable) frozen_checksums_[file] = checksum;
  return checksum;
}

void load_units(const UnitRegistry& registry, const fs::path& folder) {
  const Manifest manifest = Manifest::read(folder);
  for (const Unit& unit : registry.units()) {
    if (!unit.held()) continue;
    manifest.verify(folder, file_of(unit));
    SafetensorsReader reader(folder / file_of(unit));
    for (const Parameter& parameter : unit.parameters)
      reader.read_into(parameter.name, parameter.value);
    unit.round_values();
  }
}

}  // namespace modex
