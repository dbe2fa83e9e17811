#include "core/io/permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <mutex>

namespace modex {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

std::mutex audience_mutex;
Audience process_audience;
thread_local int public_scopes = 0;

Audience audience_of(const std::filesystem::path& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) return {};  // Whoever reads it says what is wrong.
  const bool folder = S_ISDIR(status.st_mode);
  if ((status.st_mode & (folder ? S_IXGRP : S_IRGRP)) == 0) return {Audience::Kind::kNobody};
  if ((status.st_mode & (folder ? S_IXOTH : S_IROTH)) != 0) return {};
  // With an access list, the group's bits are only a mask, and say nothing of the group.
  if (::getxattr(path.c_str(), kAccessList, nullptr, 0) > 0) return {Audience::Kind::kNobody};
  return {Audience::Kind::kGroup, status.st_gid};
}

// It can be read only by setting it, and meanwhile another thread must not get a looser one.
mode_t process_umask() {
  static const mode_t mask = [] {
    const mode_t old = ::umask(077);
    ::umask(old);
    return old;
  }();
  return mask;
}

}  // namespace

void inherit_permissions(const std::filesystem::path& source) {
  narrow_audience(audience_of(source));
}

void narrow_audience(Audience audience) {
  const std::scoped_lock lock(audience_mutex);
  if (audience.kind > process_audience.kind) {
    process_audience = audience;
  } else if (audience.kind == Audience::Kind::kGroup && audience.group != process_audience.group) {
    process_audience = {Audience::Kind::kNobody};
  }
}

Audience current_audience() {
  const std::scoped_lock lock(audience_mutex);
  return public_scopes > 0 ? Audience{} : process_audience;
}

void restrict_file(const std::filesystem::path& file) {
  const Audience audience = current_audience();
  if (audience.kind == Audience::Kind::kEveryone) return;
  const bool for_group = audience.kind == Audience::Kind::kGroup &&
                         ::chown(file.c_str(), static_cast<uid_t>(-1), audience.group) == 0;
  // The group's bits would also admit those whom the folder's default access list names.
  if (for_group) ::removexattr(file.c_str(), kAccessList);
  ::chmod(file.c_str(), for_group ? 0640 & ~process_umask() : 0600);
}

PublicData::PublicData() { ++public_scopes; }

PublicData::~PublicData() { --public_scopes; }

}  // namespace modex
