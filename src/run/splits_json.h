#pragma once

#include "core/json.h"
#include "data/split.h"

namespace modex {

/// The counts that are not 0, by their splits' names.
inline Json splits_json(const PerSplit<int64_t>& rows) {
  Json splits = Json::object();
  for (const Split split : kSplits) {
    if (rows[split] > 0) splits[split_name(split)] = rows[split];
  }
  return splits;
}

}  // namespace modex
