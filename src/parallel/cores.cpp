#include "parallel/cores.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/format.h"

namespace modex {
namespace {

// Hardware threads of one core share its arithmetic units, so they count once.
std::vector<int> allowed_cores() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return {};
  std::set<int> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &mask)) continue;
    std::ifstream siblings(
        format_text("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    int first = 0;
    cores.insert(siblings >> first ? first : cpu);
  }
  return {cores.begin(), cores.end()};
}

// A container's CPU limit, in control groups version 2 or 1.
std::optional<double> cpu_quota() {
  double quota = 0;
  double period = 0;
  const bool found = (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) ||
                     (std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota &&
                      std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period);
  if (!found || quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

int share_of_cores(std::span<const int> cores, std::span<const std::vector<int>> node_cores,
                   std::optional<double> quota) {
  constexpr double kRounding = 1e-6;
  double share = 0;
  for (const int core : cores) {
    const auto users = std::ranges::count_if(node_cores, [core](const std::vector<int>& theirs) {
      return std::ranges::find(theirs, core) != theirs.end();
    });
    share += 1.0 / static_cast<double>(users);
  }
  if (quota) share = std::min(share, *quota / static_cast<double>(node_cores.size()));
  return std::max(1, static_cast<int>(share + kRounding));
}

int available_threads(Channel& node) {
  const std::vector<int> cores = allowed_cores();
  return share_of_cores(cores, node.all_gather(cores, "the ranks' cores"), cpu_quota());
}

}  // namespace modex
