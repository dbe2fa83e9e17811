#include "parallel/consensus.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <optional>

#include "core/files.h"

namespace modex {
namespace {

/// One rank's.
struct Finding {
  std::string who;
  std::string value;
  /// Why it has no value.
  std::string problem;

  static auto fields(auto& self) { return std::tie(self.who, self.value, self.problem); }
};

std::vector<Finding> findings_of_ranks(Channel& channel, const std::string& what,
                                       const std::function<std::string()>& find) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  Finding own{format_text("rank {} on {}", channel.rank(), host.data())};
  try {
    own.value = find();
  } catch (const InputError& error) {
    own.problem = error.what();
  }
  return channel.all_gather(own, "the ranks to look at " + what);
}

}  // namespace

void check_same_on_ranks(Channel& channel, const std::string& what,
                         const std::function<std::string()>& identify, int ranks) {
  ranks = std::min(ranks, channel.size());
  if (ranks == 1) return;
  const std::vector<Finding> findings =
      findings_of_ranks(channel, what, [&] { return channel.rank() < ranks ? identify() : ""; });
  const Finding& root = findings.front();
  if (!root.problem.empty()) throw InputError("{}", root.problem);
  for (const Finding& other : std::span(findings).first(ranks)) {
    if (other.problem.empty() && other.value == root.value) continue;
    throw InputError("{} is different for {} than for {}{}; all hosts need the same one there",
                     what, other.who, root.who, other.problem.empty() ? "" : ": " + other.problem);
  }
}

// As in a save, the others write and rank 0 looks, so what a file system caches affects both alike.
void check_folder_is_shared(Channel& channel, const fs::path& folder) {
  if (channel.size() == 1) return;
  std::optional<StagedFile> probe;
  const std::vector<Finding> findings = findings_of_ranks(channel, "the run folder", [&] {
    return probe.emplace(folder / "probe").path().filename().string();
  });
  const std::string problem = channel.from_root("the run folder", [&]() -> std::string {
    for (const auto& [who, name, failure] : findings) {
      if (!failure.empty()) return format_text("{} {}", who, failure);
      if (!fs::exists(folder / name))
        return format_text("{} does not see what {} writes there", findings.front().who, who);
    }
    return "";
  });
  if (problem.empty()) return;
  probe.reset();
  ::rmdir(folder.c_str());            // Where the probe has made it.
  channel.barrier("the run folder");  // Or one rank's failure could end another before that.
  throw InputError(
      "the run folder {} is not shared: {}; put it on a file system that all hosts share",
      folder.string(), problem);
}

}  // namespace modex
