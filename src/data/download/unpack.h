#pragma once

#include <cstdint>
#include <functional>

#include "core/files.h"

namespace modex {

/// Where a member of an archive goes, or null to pass it over.
using MemberTarget = std::function<StagedFile*(const fs::path& name)>;

/// Members that are passed over count too. GloVe's archive, the largest fetched, holds 2.2 GB.
struct ArchiveLimits {
  int64_t members = 100'000;
  int64_t unpacked_bytes = int64_t{4} << 30;
};

/// Reads a zip or a gzipped tar. Its names are only for comparing, never for use as paths. It
/// passes over links, and all else that is not a plain file.
void unpack(const fs::path& archive_file, const MemberTarget& target_of, ArchiveLimits limits = {});

}  // namespace modex
