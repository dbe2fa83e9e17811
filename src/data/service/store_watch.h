#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

namespace modex {

/// Notices a store that is overwritten or cut short while it is open. HDF5 does not: it reads zeros
/// past the end, and another store's chunks have valid checksums.
class StoreWatch {
 public:
  explicit StoreWatch(std::filesystem::path path);
  StoreWatch(const StoreWatch&) = delete;
  StoreWatch& operator=(const StoreWatch&) = delete;
  ~StoreWatch();

  /// Throws an InputError if the open file's bytes have changed. Another file may take its name.
  void check();

 private:
  std::string checksum() const;

  std::filesystem::path path_;
  int descriptor_;
  struct stat seen_ = {};
  std::string checksum_;
};

}  // namespace modex
