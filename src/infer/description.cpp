#include "infer/description.h"

#include "checkpoint/manifest.h"
#include "core/files.h"

namespace modex {
namespace {

constexpr const char* kTokenizerFolder = "tokenizer/";

}  // namespace

ModelDescription ModelDescription::read(const fs::path& folder) {
  const Manifest manifest = Manifest::read(folder);
  for (const auto& [file, checksum] : manifest.files) {
    if (file.starts_with(kTokenizerFolder)) verify_file(manifest.files, folder, file);
  }
  return {read_json(Manifest::path_in(folder),
                    [](const Json& json) { return spec_from_json(json.at("model")); }),
          read_tokenizer(folder / kTokenizerFolder)};
}

Json ModelDescription::write(const fs::path& folder) const {
  write_tokenizer(tokenizer, folder / kTokenizerFolder);
  return spec_to_json(spec);
}

}  // namespace modex
