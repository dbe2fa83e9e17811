#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace modex {

namespace fs = std::filesystem;

/// Opens a file that the user named; throws an InputError that says why it cannot be read.
std::ifstream open_input(const fs::path& path);
std::string read_file(const fs::path& path);

/// A file that appears under its name only once it is whole and on disk.
class StagedFile {
 public:
  static constexpr size_t kPage = 4096;

  explicit StagedFile(fs::path target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  /// Removes the temporary file unless it was committed.
  ~StagedFile();

  /// The temporary name, for libraries that write by path.
  const fs::path& path() const { return staged_; }
  void write(std::string_view bytes);
  /// The same without the page cache, whose fresh pages cost more than all the rest of a large
  /// write. That works only for whole pages of memory, at a whole page of the file.
  void write_past_cache(std::string_view bytes);
  void commit();

 private:
  fs::path target_;
  fs::path staged_;
  int descriptor_;
};

void write_file(const fs::path& path, std::string_view bytes);

/// A copy that appears as a StagedFile does.
void copy_whole(const fs::path& from, const fs::path& to);
/// A hard link, or a copy where the file system cannot make one.
void link_or_copy(const fs::path& from, const fs::path& to);

/// A name beside `path` that no user would choose, for work in progress.
fs::path hidden_sibling(const fs::path& path, std::string_view purpose);

/// Puts the folder `staged` in the place of `target`, atomically where the file system can, and
/// so that it outlasts a power cut.
void replace_folder(const fs::path& staged, const fs::path& target);

/// Turns a name from user data into one path component. Different names never collide, even on a
/// file system that ignores case.
std::string escape_file_name(std::string_view name);

/// $XDG_CACHE_HOME, or ~/.cache.
fs::path user_cache_folder();
/// Where modex keeps downloaded data and imported stores.
fs::path cache_folder();

}  // namespace modex
