#pragma once

#include "data/nli/corpus.h"

namespace modex {

/// Splits the corpus unless its sources did, and derives from joint what other variants it can.
void derive_variants(ImportedPairs& corpus);

/// For files that are named for their variants. Nothing is derived, so that a release's variants
/// never stand beside ours.
void complete_release(ImportedPairs& corpus);

}  // namespace modex
