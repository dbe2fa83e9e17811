#pragma once

#include <span>
#include <string>

#include "text/domain.h"

namespace modex {

/// A message, if `data` has domains that are not `known` although most of their intents are, as
/// when it was imported by other rules than the model's data. Otherwise it is empty.
std::string renamed_domains(std::span<const Domain> known, std::span<const Domain> data);

}  // namespace modex
