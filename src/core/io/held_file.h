#pragma once

#include <filesystem>
#include <functional>

namespace modex {

/// Keeps a file readable after it has been removed or replaced. It holds a mapping, which takes no
/// memory until it is read, and not a descriptor, of which a process may have only a few hundred.
class HeldFile {
 public:
  explicit HeldFile(const std::filesystem::path& path);
  HeldFile(const HeldFile&) = delete;
  HeldFile& operator=(const HeldFile&) = delete;
  ~HeldFile();

  /// Calls `use` with the path of a passing copy. Returns false if none can be made, as when the
  /// file has been cut short.
  bool lend(const std::function<void(const std::filesystem::path&)>& use) const;

 private:
  void* bytes_ = nullptr;
  size_t size_ = 0;
};

}  // namespace modex
