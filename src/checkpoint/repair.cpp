#include "checkpoint/repair.h"

#include "checkpoint/model_files.h"
#include "checkpoint/shards.h"
#include "core/files.h"

namespace modex {
namespace {

bool lists(const fs::path& folder, const std::string& file, const std::string& checksum) {
  try {
    return Manifest::read(folder).files[file] == checksum;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void repair_frozen_files(const CheckpointManager& checkpoints, const UnitRegistry& registry,
                         Channel& channel) {
  std::vector<fs::path> folders = {checkpoints.model()};
  for (const int64_t step : checkpoints.steps()) folders.push_back(checkpoints.checkpoint(step));
  const fs::path staged = hidden_sibling(checkpoints.checkpoint(0), std::to_string(channel.rank()));
  for (const Unit& unit : registry.units()) {
    if (unit.trainable || unit.owner_rank != channel.rank()) continue;
    const std::string file = weights_file(unit.name);
    const std::string checksum = write_shard(weights_shard(unit), staged, {}).weights_checksum;
    for (const fs::path& folder : folders) {
      if (!lists(folder, file, checksum)) continue;
      fs::remove(folder / file);
      link_or_copy(staged / file, folder / file);
    }
  }
  fs::remove_all(staged);
  channel.barrier("the frozen files to be written anew");
}

}  // namespace modex
