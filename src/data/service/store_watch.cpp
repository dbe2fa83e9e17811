#include "data/service/store_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "core/hash.h"

namespace modex {

StoreWatch::StoreWatch(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw InputError("cannot read {}: {}", path_.string(), system_error_text());
  ::fstat(descriptor_, &seen_);
  checksum_ = checksum();
}

StoreWatch::~StoreWatch() { ::close(descriptor_); }

std::string StoreWatch::checksum() const {
  std::string block(size_t{1} << 20, '\0');
  Sha256 hash;
  for (off_t done = 0;;) {
    const ssize_t count = ::pread(descriptor_, block.data(), block.size(), done);
    if (count <= 0) return hash.finish();
    hash.update({block.data(), static_cast<size_t>(count)});
    done += count;
  }
}

void StoreWatch::check() {
  struct stat now = {};
  ::fstat(descriptor_, &now);
  if (now.st_size == seen_.st_size && now.st_ctim.tv_sec == seen_.st_ctim.tv_sec &&
      now.st_ctim.tv_nsec == seen_.st_ctim.tv_nsec)
    return;
  // That time also moves with touch, chmod and rename, which do no harm.
  if (now.st_size != seen_.st_size || checksum() != checksum_) {
    throw InputError("the store {} was {} while in use; restore it, and run the same command again",
                     path_.string(),
                     now.st_size < seen_.st_size ? "truncated or overwritten" : "overwritten");
  }
  seen_ = now;
}

}  // namespace modex
