#include "checkpoint/record.h"

#include "core/files.h"
#include "core/hash.h"

namespace modex {
namespace {

constexpr const char* kRecordFormat = "modex-checkpoint";

std::string checksum_of(const Json& content) {
  return sha256(content.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

bool CheckpointRecord::is_in(const fs::path& folder) {
  return !folder.empty() && fs::exists(path_in(folder));
}

CheckpointRecord CheckpointRecord::read(const fs::path& folder) {
  const fs::path file = path_in(folder);
  return read_json(file, [&](const Json& json) {
    check_format(json, file, kRecordFormat, kVersion);
    const Json& content = json.at("content");
    if (json.at("checksum") != checksum_of(content))
      throw InputError("{} is damaged: its checksum does not fit its content", file.string());
    return CheckpointRecord{.state = content.at("state"),
                            .optimizer_steps = content.at("optimizer_steps"),
                            .files = content.at("files")};
  });
}

void CheckpointRecord::write(const fs::path& folder) {
  files[Manifest::kFile] = sha256_of_file(Manifest::path_in(folder));
  const Json content = {{"state", state}, {"optimizer_steps", optimizer_steps}, {"files", files}};
  write_json(path_in(folder), {{"format", kRecordFormat},
                               {"version", kVersion},
                               {"checksum", checksum_of(content)},
                               {"content", content}});
}

}  // namespace modex
