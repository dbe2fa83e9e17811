#include "core/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <sstream>

#include "core/error.h"
#include "core/hash.h"
#include "core/io/partials.h"
#include "core/io/permissions.h"
#include "core/log.h"

namespace modex {

namespace {

// A file's name is on disk only once its folder is. Some file systems cannot sync one.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

std::ifstream open_input(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw InputError("cannot read {}: it is a folder", path.string());
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {}: {}", path.string(), system_error_text());
  return file;
}

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << open_input(path).rdbuf();
  return std::move(bytes).str();
}

StagedFile::StagedFile(fs::path target)
    : target_(std::move(target)), staged_(new_partial(target_.parent_path())) {
  std::error_code problem;
  if (target_.has_parent_path()) fs::create_directories(target_.parent_path(), problem);
  // From the start, since whoever has opened a file can go on reading it.
  const mode_t mode = current_audience().kind == Audience::Kind::kEveryone ? 0666 : 0600;
  descriptor_ = ::open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  if (!problem) problem = {errno, std::generic_category()};
  discard_partial(staged_);
  if (problem.value() == ENOSPC || problem.value() == EDQUOT)
    throw Error("cannot write {}: {}", target_.string(), problem.message());
  throw InputError("cannot write {}: {}", target_.string(), problem.message());
}

StagedFile::~StagedFile() {
  ::close(descriptor_);
  discard_partial(staged_);
}

void StagedFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw Error("cannot write {}: {}", target_.string(), system_error_text());
    bytes.remove_prefix(written);
  }
}

void StagedFile::write_past_cache(std::string_view bytes) {
  const int flags = ::fcntl(descriptor_, F_GETFL);
  if (::fcntl(descriptor_, F_SETFL, flags | O_DIRECT) == 0) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size() / kPage * kPage);
    if (written > 0) bytes.remove_prefix(written);
    ::fcntl(descriptor_, F_SETFL, flags);
  }
  write(bytes);  // The rest, or all of it where the file system refused.
}

void StagedFile::commit() {
  restrict_file(staged_);
  if (::fsync(descriptor_) != 0 || std::rename(staged_.c_str(), target_.c_str()) != 0) {
    throw Error("cannot write {}: {}", target_.string(), system_error_text());
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  StagedFile file(path);
  file.write(bytes);
  file.commit();
}

// Not fs::copy_file, whose errors do not say which file failed, and which ignores a file's group.
void copy_whole(const fs::path& from, const fs::path& to) {
  std::ifstream input = open_input(from);
  inherit_permissions(from);
  StagedFile file(to);
  std::string block(size_t{1} << 20, '\0');
  while (input.read(block.data(), std::ssize(block)).gcount() > 0)
    file.write({block.data(), static_cast<size_t>(input.gcount())});
  if (input.bad()) throw Error("cannot read {}: {}", from.string(), system_error_text());
  file.commit();
}

void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code problem;
  fs::create_directories(to.parent_path(), problem);
  fs::create_hard_link(fs::canonical(from), to, problem);  // Not to a symbolic link itself.
  if (problem) copy_whole(from, to);
}

fs::path hidden_sibling(const fs::path& path, std::string_view purpose) {
  return path.parent_path() / format_text(".modex-{}.{}", path.filename().string(), purpose);
}

void replace_folder(const fs::path& staged, const fs::path& target) {
  for (const auto& entry : fs::recursive_directory_iterator(staged)) {
    if (entry.is_directory()) sync_folder(entry.path());
  }
  sync_folder(staged);
  std::error_code still_open;  // NFS cannot remove a file that someone is reading.
  if (::renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
    sync_folder(target.parent_path());
    fs::remove_all(staged, still_open);
    return;
  }
  // NFS and Lustre cannot exchange. There the old folder is kept until the new one is in place.
  const fs::path previous = hidden_sibling(target, "previous");
  if (fs::exists(target)) {
    fs::remove_all(previous);
    fs::rename(target, previous);
  }
  fs::rename(staged, target);
  sync_folder(target.parent_path());
  fs::remove_all(previous, still_open);
}

std::string escape_file_name(std::string_view name) {
  constexpr size_t kLongest = 120;
  std::string escaped;
  for (const char c : name) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
    escaped += plain ? std::string(1, c) : format_text("%{:02X}", static_cast<unsigned char>(c));
  }
  if (escaped.size() <= kLongest) return escaped;
  return escaped.substr(0, kLongest) + "~" + sha256(name).substr(0, 32);
}

fs::path user_cache_folder() {
  if (const auto folder = environment("XDG_CACHE_HOME")) return *folder;
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache";
  throw InputError("there is no cache folder: set HOME or XDG_CACHE_HOME");
}

fs::path cache_folder() {
  if (const auto folder = environment("MODEX_CACHE")) return *folder;
  return user_cache_folder() / "modex";
}

}  // namespace modex
