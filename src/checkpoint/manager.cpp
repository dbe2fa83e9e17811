#include "checkpoint/manager.h"

#include <algorithm>
#include <charconv>

#include "checkpoint/model_files.h"
#include "checkpoint/record.h"
#include "core/files.h"
#include "core/format.h"
#include "core/log.h"

namespace modex {
namespace {

constexpr std::string_view kPrefix = "step-";

/// The first number in a name, or 0.
int64_t step_in(const std::string& name) {
  int64_t step = 0;
  const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  std::from_chars(name.data() + digits, name.data() + name.size(), step);
  return step;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  if (!fs::exists(folder)) return {};
  return {fs::directory_iterator(folder), {}};
}

std::string damage_in_share(const fs::path& checkpoint, int rank, int ranks) {
  try {
    Checksums files = CheckpointRecord::read(checkpoint).files;
    // First, or a damaged list would put the blame on a sound file.
    verify_file(files, checkpoint, Manifest::kFile);
    files.merge(Manifest::read(checkpoint).files);
    if (!fs::exists(checkpoint / kSamplesFile)) files.erase(kSamplesFile);
    for (int number = 0; const auto& [file, checksum] : files) {
      if (number++ % ranks == rank) verify_file(files, checkpoint, file);
    }
    return {};
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

std::string find_damage(const fs::path& checkpoint, Channel& channel) {
  const std::string own = damage_in_share(checkpoint, channel.rank(), channel.size());
  for (const std::string& damage : channel.all_gather(own, "a checkpoint to be checked")) {
    if (!damage.empty()) return damage;
  }
  return {};
}

fs::path CheckpointManager::checkpoint(int64_t step) const {
  return folder() / format_text("{}{}", kPrefix, step);
}

std::vector<int64_t> CheckpointManager::steps() const {
  std::vector<int64_t> steps;
  for (const fs::path& entry : entries_of(folder())) {
    const int64_t step = step_in(entry.filename());
    if (entry == checkpoint(step)) steps.push_back(step);
  }
  std::ranges::sort(steps, std::greater{});
  return steps;
}

void CheckpointManager::prune(int newest, int64_t best_step) const {
  for (int passed = 0; const int64_t step : steps()) {
    if (passed++ < newest || step == best_step) continue;
    // Renamed first, so that a crash cannot leave half a checkpoint under its name.
    const fs::path leaving = hidden_sibling(checkpoint(step), "removed");
    fs::rename(checkpoint(step), leaving);
    std::error_code left_for_tidy;  // NFS cannot remove a file that someone has open.
    fs::remove_all(leaving, left_for_tidy);
  }
}

void CheckpointManager::tidy() const {
  const auto clear_up = [](const fs::path& leftover, const fs::path& whole) {
    std::error_code left_for_next_time;
    if (leftover == hidden_sibling(whole, "previous") && !fs::exists(whole)) {
      fs::rename(leftover, whole, left_for_next_time);
    } else {
      fs::remove_all(leftover, left_for_next_time);
    }
  };
  for (const fs::path& entry : entries_of(folder())) {
    if (entry.filename().string().starts_with(".modex-"))
      clear_up(entry, checkpoint(step_in(entry.filename())));
  }
  for (const char* purpose : {"partial", "previous"})
    clear_up(hidden_sibling(model(), purpose), model());
}

void CheckpointManager::set_aside(int64_t step) const {
  fs::path name = checkpoint(step).string() + ".damaged";
  for (int number = 2; fs::exists(name); ++number)
    name = format_text("{}.damaged-{}", checkpoint(step).string(), number);
  fs::rename(checkpoint(step), name);
  note(format_text("the damaged checkpoint is kept as {}", name.string()));
}

std::string CheckpointManager::find_newest_whole(Channel& channel) const {
  const std::vector<int64_t> saved = channel.from_root("the list of checkpoints", [&] {
    tidy();
    return steps();
  });
  for (size_t tried = 0; tried < saved.size(); ++tried) {
    const std::string damage = find_damage(checkpoint(saved[tried]), channel);
    if (damage.empty()) {
      for (size_t newer = 0; channel.is_root() && newer < tried; ++newer) set_aside(saved[newer]);
      return checkpoint(saved[tried]);
    }
    if (tried + 1 == saved.size()) {
      throw AllDamaged(
          "{}, and there is no earlier checkpoint; restore that file, or remove {} to start again",
          damage, folder().string());
    }
    if (channel.is_root()) note(format_text("warning: {}; trying the checkpoint before", damage));
  }
  return {};
}

}  // namespace modex
