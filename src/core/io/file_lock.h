#pragma once

#include <filesystem>

namespace modex {

/// A lock among processes. The kernel frees it when its holder dies, so it is never stale.
class FileLock {
 public:
  /// Creates the file and its folder, or throws an InputError. It does not lock yet.
  explicit FileLock(std::filesystem::path file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False if another process still holds it after `seconds`. A file system that has no locks
  /// gets a warning, and goes unguarded.
  bool acquire(double seconds);

 private:
  std::filesystem::path file_;
  int descriptor_;
};

}  // namespace modex
