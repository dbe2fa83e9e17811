#pragma once

#include <filesystem>
#include <vector>

#include "config/data.h"
#include "parallel/channel.h"

namespace modex {

/// How many ranks read, if all see the store. `setting` is data.readers. A reader makes whole
/// batches, whose size follows the ranks, so `auto` has one for every few ranks.
inline int readers_for(int setting, int ranks) {
  constexpr int kRanksPerReader = 4;
  if (setting != DataConfig::kAutoReaders) return std::min(setting, ranks);
  return (ranks + kRanksPerReader - 1) / kRanksPerReader;
}

/// The same, but `auto` stops at the first rank that has no `store`. All ranks call it together.
inline int choose_readers(int setting, Channel& channel, const std::filesystem::path& store) {
  const int wanted = readers_for(setting, channel.size());
  if (setting != DataConfig::kAutoReaders || wanted == 1) return wanted;
  std::error_code counts_as_absent;
  const std::vector<uint8_t> seen =
      channel.all_gather(static_cast<uint8_t>(std::filesystem::exists(store, counts_as_absent)),
                         "the ranks to look for the store");
  int readers = 1;
  while (readers < wanted && seen[readers] != 0) ++readers;
  return readers;
}

}  // namespace modex
