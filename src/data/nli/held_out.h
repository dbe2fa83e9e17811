#pragma once

#include <span>

#include "data/nli/corpus.h"

// The variants that keep constructions out of joint's training split.
namespace modex {

NliVariant derive_disjoint(const ImportedPairs& corpus, std::span<const size_t> groups);
NliVariant derive_mismatch(const ImportedPairs& corpus);

}  // namespace modex
