#include "core/io/partials.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"

namespace modex {
namespace {

constexpr std::string_view kPartialSuffix = ".partial";

struct OwnPartials {
  std::mutex mutex;
  std::set<fs::path> paths;
  /// By folder, how many more files are made there before it is searched again.
  std::map<fs::path, size_t> sweep_due;
};

// Never destroyed, since a signal may come while the process exits.
OwnPartials& own_partials() {
  static auto* own = new OwnPartials;
  return *own;
}

/// Equal for processes that know each other by their ids: those of one boot and one container.
const std::string& local_prefix() {
  static const std::string prefix = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code unknown;
    const std::string ids = fs::read_symlink("/proc/self/ns/pid", unknown);
    return format_text(".modex-{:.12}-", sha256(boot + ids));
  }();
  return prefix;
}

fs::path partial_in(const fs::path& folder) {
  return folder / format_text("{}{}-{:08x}{}", local_prefix(), ::getpid(), std::random_device()(),
                              kPartialSuffix);
}

bool is_abandoned(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (!name.starts_with(".modex-") || !name.ends_with(kPartialSuffix)) return false;
  if (name.starts_with(local_prefix())) {
    const auto writer = static_cast<pid_t>(std::strtol(&name[local_prefix().size()], nullptr, 10));
    if (::kill(writer, 0) != 0 && errno == ESRCH) return true;
  }
  // Of another host's process only the age tells.
  std::error_code gone;
  const fs::file_time_type written = entry.last_write_time(gone);
  return !gone && written < fs::file_time_type::clock::now() - std::chrono::hours(24);
}

// A large folder is searched less often, or filling one would take quadratic time.
void remove_abandoned(const fs::path& folder) {
  constexpr size_t kEntriesPerFile = 32;
  OwnPartials& own = own_partials();
  std::unique_lock lock(own.mutex);
  if (const auto due = own.sweep_due.find(folder); due != own.sweep_due.end()) {
    if (--due->second == 0) own.sweep_due.erase(due);
    return;
  }
  lock.unlock();
  size_t entries = 0;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (is_abandoned(entry)) fs::remove_all(entry, ignored);
    ++entries;
  }
  lock.lock();
  if (entries >= kEntriesPerFile) own.sweep_due[folder] = entries / kEntriesPerFile;
}

}  // namespace

fs::path new_partial(const fs::path& folder) {
  remove_abandoned(folder);
  const std::scoped_lock lock(own_partials().mutex);
  return *own_partials().paths.insert(partial_in(folder)).first;
}

void discard_partial(const fs::path& partial) {
  std::error_code ignored;
  fs::remove_all(partial, ignored);
  const std::scoped_lock lock(own_partials().mutex);
  own_partials().paths.erase(partial);
}

void discard_all_partials() {
  own_partials().mutex.lock();
  for (const fs::path& partial : own_partials().paths) {
    // Renamed first, so that another thread cannot give half a folder its final name.
    const fs::path leaving = partial_in(partial.parent_path());
    std::error_code ignored;
    fs::rename(partial, leaving, ignored);
    fs::remove_all(leaving, ignored);
  }
}

}  // namespace modex
