#pragma once

#include "checkpoint/manager.h"
#include "nn/units.h"

namespace modex {

/// All of a run's folders share a frozen unit's file, so none can stand in for another. This writes
/// those files anew from `registry`, wherever that gives the checksum that a folder was saved with.
/// All ranks call it together.
void repair_frozen_files(const CheckpointManager& checkpoints, const UnitRegistry& registry,
                         Channel& channel);

}  // namespace modex
