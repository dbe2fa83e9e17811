#include "data/download/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>

#include "core/error.h"

namespace modex {
namespace {

StagedFile* target_for(archive_entry* entry, const MemberTarget& target_of) {
  const char* spelled = archive_entry_pathname(entry);
  if (spelled == nullptr || archive_entry_filetype(entry) != AE_IFREG ||
      archive_entry_hardlink(entry) != nullptr)
    return nullptr;
  return target_of(fs::path(spelled).lexically_normal());
}

}  // namespace

void unpack(const fs::path& archive_file, const MemberTarget& target_of, ArchiveLimits limits) {
  const std::unique_ptr<archive, int (*)(archive*)> handle(archive_read_new(), archive_read_free);
  archive* reader = handle.get();
  const auto checked = [&](la_ssize_t code) {
    const char* problem = archive_error_string(reader);
    if (code < 0) throw InputError("{}", problem != nullptr ? problem : "the archive is damaged");
    return code;
  };
  int64_t members = 0;
  int64_t unpacked = 0;
  const auto check_room = [&](int64_t bytes) {
    if (bytes > limits.unpacked_bytes - unpacked)
      throw InputError("it unpacks to more than the limit of {} bytes", limits.unpacked_bytes);
  };
  std::string buffer(size_t{1} << 16, '\0');
  archive_read_support_filter_gzip(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip(reader);
  checked(archive_read_open_filename(reader, archive_file.c_str(), buffer.size()));
  archive_entry* entry = nullptr;
  for (int code = 0; (code = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    // A name that the locale cannot spell gives a warning, and is none of those wanted.
    if (code != ARCHIVE_WARN) checked(code);
    if (++members > limits.members)
      throw InputError("it has more than the limit of {} members", limits.members);
    const int64_t declared = std::max<int64_t>(archive_entry_size(entry), 0);
    check_room(declared);
    StagedFile* out = target_for(entry, target_of);
    if (out == nullptr) {
      unpacked += declared;
      continue;
    }
    // A zip may hold more than it declares.
    while (const auto size = checked(archive_read_data(reader, buffer.data(), buffer.size()))) {
      check_room(size);
      unpacked += size;
      out->write({buffer.data(), static_cast<size_t>(size)});
    }
  }
}

}  // namespace modex
