#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>

// What a process writes is no more readable than the users' text that it has read. Code that reads
// a source or a model says so here, and every StagedFile then follows.
namespace modex {

/// Who may read a file besides its owner.
struct Audience {
  enum class Kind : uint8_t { kEveryone, kGroup, kNobody };
  Kind kind = Kind::kEveryone;
  gid_t group = 0;
};

/// From now on, files are written only for those who may also read this file or enter this folder.
void inherit_permissions(const std::filesystem::path& source);
/// The same for what another rank has read.
void narrow_audience(Audience audience);
Audience current_audience();

/// Takes a file from all who are not in the audience. It leaves one of another owner as it is.
void restrict_file(const std::filesystem::path& file);

/// While it lives, this thread writes public data, such as downloads, for everyone.
class PublicData {
 public:
  PublicData();
  PublicData(const PublicData&) = delete;
  PublicData& operator=(const PublicData&) = delete;
  ~PublicData();
};

}  // namespace modex
