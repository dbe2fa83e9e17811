#include "core/io/held_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format.h"

namespace modex {
namespace {

class ScopedDescriptor {
 public:
  explicit ScopedDescriptor(int number) : number_(number) {}
  ScopedDescriptor(const ScopedDescriptor&) = delete;
  ScopedDescriptor& operator=(const ScopedDescriptor&) = delete;
  ~ScopedDescriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace

HeldFile::HeldFile(const std::filesystem::path& path) {
  const ScopedDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) return;
  size_ = status.st_size;
  void* mapped = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapped != MAP_FAILED) bytes_ = mapped;
}

HeldFile::~HeldFile() {
  if (bytes_ != nullptr) ::munmap(bytes_, size_);
}

bool HeldFile::lend(const std::function<void(const std::filesystem::path&)>& use) const {
  if (bytes_ == nullptr) return false;
  const ScopedDescriptor copy(::memfd_create("modex", MFD_CLOEXEC));
  if (copy.get() < 0) return false;
  // Only the kernel reads the mapping. It reports a missing page, where we would get SIGBUS.
  for (size_t done = 0; done < size_;) {
    const ssize_t written = ::write(copy.get(), static_cast<char*>(bytes_) + done, size_ - done);
    if (written <= 0) return false;
    done += written;
  }
  const std::filesystem::path path = format_text("/proc/self/fd/{}", copy.get());
  if (!std::filesystem::exists(path)) return false;
  use(path);
  return true;
}

}  // namespace modex
