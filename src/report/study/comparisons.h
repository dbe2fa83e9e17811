#pragma once

#include <vector>

#include "report/study/results.h"

namespace modex::reporting {

// A grid may hold several variants of one architecture. Each is then compared with the one on the
// same encoder whose settings differ least from its own.

/// Fills in each variant's baseline and its ratios of FLOPs and memory.
void compare_with_dense(std::vector<VariantResults>& variants);

/// Pairs each hybrid without the out-of-domain label with those of the same router that have it.
std::vector<LabelComparison> compare_labels(const std::vector<VariantResults>& variants);

}  // namespace modex::reporting
