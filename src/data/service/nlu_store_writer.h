#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "data/nlu/source.h"
#include "text/domain.h"

namespace modex {

/// Writes the rows that `fill` passes to its sink as a store, holding only a few of them in memory.
/// The file appears whole or not at all.
void write_nlu_store(const std::filesystem::path& path,
                     const std::function<void(const RowSink&)>& fill,
                     const std::map<std::string, MadeSplits>& made_splits = {},
                     const RulesByDomain& rules = {});

}  // namespace modex
