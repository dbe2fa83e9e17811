#pragma once

#include "nn/packing.h"
#include "nn/tape.h"

// Operations on the rows of a [tokens, width] matrix that have no parameters.
namespace modex {

/// The rows at `indices`, which may repeat.
at::Tensor select_rows(const Tape& tape, const at::Tensor& x, const at::Tensor& indices);

/// Rotates each row left by its own number of places.
at::Tensor rotate_rows(const Tape& tape, const at::Tensor& x, const at::Tensor& places);

/// Each sequence's mean row: [sequences, width]. x is fp32.
at::Tensor mean_pool(const Tape& tape, const at::Tensor& x, const PackingPtr& packing);

}  // namespace modex
