#include "checkpoint/manifest.h"

#include "core/files.h"
#include "core/hash.h"

namespace modex {
namespace {

constexpr const char* kFormat = "modex-model";

}  // namespace

Manifest Manifest::read(const fs::path& folder) {
  const fs::path file = path_in(folder);
  if (!fs::exists(file) && fs::exists(path_in(folder / "model"))) {
    throw InputError("{} is a run folder; its model is {}", folder.string(),
                     (folder / "model").string());
  }
  return read_json(file, [&](const Json& json) {
    if (json.at("format") != kFormat) throw InputError("{} is not a modex model", folder.string());
    if (const int version = json.at("version"); version > kVersion) {
      throw InputError("{} has format version {}, and this modex reads up to {}; upgrade modex",
                       file.string(), version, kVersion);
    }
    return Manifest{.model = json.at("model"), .files = json.at("files")};
  });
}

void Manifest::write(const fs::path& folder) const {
  write_json(path_in(folder),
             {{"format", kFormat}, {"version", kVersion}, {"model", model}, {"files", files}});
}

void Manifest::verify(const fs::path& folder, const std::string& file) const {
  const auto listed = files.find(file);
  if (listed == files.end())
    throw InputError("{} does not list {}", path_in(folder).string(), file);
  if (sha256_of_file(folder / file) != listed->second) {
    throw InputError("{} is damaged: its checksum differs from the manifest's",
                     (folder / file).string());
  }
}

}  // namespace modex
