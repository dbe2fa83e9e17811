#include "checkpoint/new_folder.h"

#include "core/files.h"

namespace modex {

void write_new_folder(const fs::path& out, const std::function<void(const fs::path&)>& fill) {
  if (out.empty()) throw InputError("--out is empty");
  fs::path target = fs::weakly_canonical(fs::absolute(out));
  if (!target.has_filename()) target = target.parent_path();
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
    throw InputError("{} would be overwritten; choose another --out", out.string());

  const fs::path staged = hidden_sibling(target, "partial");
  fs::remove_all(staged);
  try {
    fill(staged);
    replace_folder(staged, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(staged, ignored);
    throw;
  }
}

std::string copy_verified(const Checksums& checksums, const fs::path& folder,
                          const std::string& file, const fs::path& target) {
  verify_file(checksums, folder, file);
  copy_whole(folder / file, target);
  return checksums.at(file);
}

}  // namespace modex
