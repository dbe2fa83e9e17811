#include "checkpoint/new_folder.h"

#include "core/files.h"
#include "core/io/partials.h"

namespace modex {

void write_new_folder(const fs::path& out, const std::function<void(const fs::path&)>& fill) {
  if (out.empty()) throw InputError("--out is empty");
  fs::path target = fs::weakly_canonical(fs::absolute(out));
  if (!target.has_filename()) target = target.parent_path();
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
    throw InputError("{} would be overwritten; choose another --out", out.string());

  const fs::path staged = new_partial(target.parent_path());
  // The hidden folder is gone by the time that anyone reads a message.
  const auto give_up = [&](std::string message) {
    discard_partial(staged);
    if (const size_t at = message.find(staged.string()); at != std::string::npos)
      message.replace(at, staged.string().size(), target.string());
    return message;
  };
  try {
    fill(staged);
    replace_folder(staged, target);
  } catch (const InputError& error) {
    throw InputError("{}", give_up(error.what()));
  } catch (const fs::filesystem_error& error) {
    throw fs::filesystem_error("", give_up(error.path1()), error.code());
  } catch (const std::exception& error) {
    throw Error("{}", give_up(error.what()));
  }
  discard_partial(staged);
}

std::string copy_verified(const Checksums& checksums, const fs::path& folder,
                          const std::string& file, const fs::path& target) {
  verify_file(checksums, folder, file);
  copy_whole(folder / file, target);
  return checksums.at(file);
}

}  // namespace modex
