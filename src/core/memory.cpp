#include "core/memory.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "core/format.h"

namespace modex {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

// A limit may be set on the group or on any group above it, as Slurm does for a job's steps.
int64_t lowest_limit(const std::filesystem::path& root, std::filesystem::path group,
                     const char* file) {
  int64_t lowest = kNoLimit;
  for (group = group.relative_path();; group = group.parent_path()) {
    int64_t limit = 0;
    if (std::ifstream(root / group / file) >> limit) lowest = std::min(lowest, limit);
    if (group.empty()) return lowest;
  }
}

int64_t control_group_limit() {
  int64_t lowest = kNoLimit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) {
      lowest = std::min(lowest, lowest_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      lowest =
          std::min(lowest, lowest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return lowest;
}

}  // namespace

int64_t host_memory_limit() {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return kNoLimit;
  const auto bytes = [&](uint64_t units) { return static_cast<int64_t>(units * machine.mem_unit); };
  return std::min(bytes(machine.totalram), control_group_limit()) + bytes(machine.totalswap);
}

// Not getrusage, whose figure includes the program that started this one.
int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024;
}

std::string bytes_text(double bytes) {
  if (bytes >= 1e9) return format_text("{:.2f} GB", bytes / 1e9);
  if (bytes >= 1e6) return format_text("{:.1f} MB", bytes / 1e6);
  return format_text("{:.1f} kB", bytes / 1e3);
}

}  // namespace modex
