#pragma once

#include "models/ops/packing.h"
#include "models/ops/pass.h"

// Operations on the rows of a [tokens, width] matrix that have no parameters.
namespace modex {

/// x in another precision.
at::Tensor convert(const Pass& pass, const at::Tensor& x, at::ScalarType precision);

/// The rows at `indices`, which may repeat.
at::Tensor select_rows(const Pass& pass, const at::Tensor& x, const at::Tensor& indices);

/// Rotates each row left by its own number of places.
at::Tensor rotate_rows(const Pass& pass, const at::Tensor& x, const at::Tensor& places);

/// Each sequence's mean row: [sequences, width].
at::Tensor mean_pool(const Pass& pass, const at::Tensor& x, const PackingPtr& packing);

}  // namespace modex
