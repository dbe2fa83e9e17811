#include "checkpoint/model_files.h"

#include <ATen/ops/empty.h>

#include "checkpoint/manifest.h"
#include "kernels/int8.h"
#include "nn/safetensors.h"

namespace modex {

std::string weights_file(const std::string& unit) { return "units/" + unit + ".safetensors"; }
std::string moments_file(const std::string& unit) { return "optimizer/" + unit + ".safetensors"; }
std::string scales_of(const std::string& tensor) { return tensor + ".scales"; }

void read_unit(const Unit& unit, const fs::path& file) {
  SafetensorsReader reader(file);
  for (const Parameter& parameter : unit.parameters) {
    const bool packed = parameter.storage == Parameter::Storage::kInt8Map;
    const Int8Rows read = packed ? Int8Rows{at::empty(parameter.shape, at::kChar),
                                            at::empty({parameter.shape[0]}, at::kFloat)}
                                 : Int8Rows{parameter.value, parameter.scales};
    reader.read_into(parameter.name, read.values);
    if (read.scales.defined()) reader.read_into(scales_of(parameter.name), read.scales);
    if (packed) pack_int8(read, parameter.value);
  }
  unit.round_values();
}

void load_units(const UnitRegistry& registry, const fs::path& folder, const UnitSet& units) {
  const Manifest manifest = Manifest::read(folder);
  for (const Unit& unit : registry.units()) {
    if (!unit.held() || !units(unit)) continue;
    verify_file(manifest.files, folder, weights_file(unit.name));
    read_unit(unit, folder / weights_file(unit.name));
  }
}

void publish_model(const fs::path& checkpoint, const fs::path& model) {
  const fs::path staged = hidden_sibling(model, "partial");
  fs::remove_all(staged);
  for (const auto& [file, checksum] : Manifest::read(checkpoint).files) {
    if (file == kSamplesFile && !fs::exists(checkpoint / file)) continue;
    link_or_copy(checkpoint / file, staged / file);
  }
  copy_whole(Manifest::path_in(checkpoint), Manifest::path_in(staged));
  replace_folder(staged, model);
}

bool holds_model_of_step(const fs::path& folder, int64_t step) {
  try {
    const Manifest manifest = Manifest::read(folder);
    if (manifest.step != step) return false;
    for (const auto& [file, checksum] : manifest.files) {
      if (file != kSamplesFile) verify_file(manifest.files, folder, file);
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace modex
