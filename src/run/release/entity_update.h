#pragma once

#include <span>

#include "text/domain.h"

namespace modex {

/// Gives the domains of an update's `data` what the model knew of their entities and the data does
/// not replace. It names the rules that are kept so, if `speaks`.
void inherit_entities(std::span<Domain> data, std::span<const Domain> known, bool adds_rows,
                      bool speaks);

}  // namespace modex
