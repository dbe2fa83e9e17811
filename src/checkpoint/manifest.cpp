#include "checkpoint/manifest.h"

#include "checkpoint/run_files.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/io/permissions.h"

namespace modex {
namespace {

constexpr const char* kFormat = "modex-model";

}  // namespace

void check_format(const Json& json, const fs::path& file, const std::string& format, int version) {
  if (json.at("format") != format) throw InputError("{} is not a {} file", file.string(), format);
  if (const int found = json.at("version"); found > version) {
    throw NewerFormat("{} has format version {}, and this modex reads up to {}; upgrade modex",
                      file.string(), found, version);
  }
}

void verify_file(const Checksums& checksums, const fs::path& folder, const std::string& file) {
  const auto listed = checksums.find(file);
  if (listed == checksums.end()) throw InputError("{} does not list its {}", folder.string(), file);
  inherit_permissions(folder / file);
  if (sha256_of_file(folder / file) != listed->second) {
    throw InputError("{} is damaged: its checksum is not the one that it was saved with",
                     (folder / file).string());
  }
}

Manifest Manifest::read(const fs::path& folder) {
  const fs::path file = path_in(folder);
  if (!fs::exists(file) && fs::exists(path_in(RunFiles(folder).model()))) {
    throw InputError("{} is a run folder; its model is {}", folder.string(),
                     RunFiles(folder).model().string());
  }
  return read_json(file, [&](const Json& json) {
    check_format(json, file, kFormat, kVersion);
    return Manifest{.step = json.value("step", int64_t{0}),
                    .model = json.at("model"),
                    .files = json.at("files")};
  });
}

void Manifest::write(const fs::path& folder) const {
  write_json(path_in(folder), {{"format", kFormat},
                               {"version", kVersion},
                               {"step", step},
                               {"model", model},
                               {"files", files}});
}

void check_not_int8(const fs::path& folder) {
  if (!Manifest::read(folder).is_int8()) return;
  throw InputError(
      "{} has 8-bit weights, which only predict; use the model that it was exported from",
      folder.string());
}

}  // namespace modex
