#pragma once

#include <string>
#include <vector>

#include "run/study/file.h"

namespace modex {

/// Throws an InputError if the study's parts and the command line's `overrides` contradict each
/// other, so that a label would not say what ran, or if there are too many cells.
void check_study(const StudyFile& study, const std::vector<std::string>& overrides);

/// Throws an InputError if its timesteps, trials and update do not fit each other or the task.
void check_timesteps(const StudyFile& study, bool has_updates);

/// The part of `key=value` before the sign.
std::string key_of(const std::string& assignment);

}  // namespace modex
