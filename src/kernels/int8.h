#pragma once

#include <ATen/core/Tensor.h>

// Weights as 8-bit integers, on a CPU.
namespace modex {

/// A matrix whose row r is values[r] * scales[r].
struct Int8Rows {
  at::Tensor values;  // [rows, columns] int8
  at::Tensor scales;  // [rows] fp32
};

/// Gives each row's largest number the size 127.
Int8Rows quantize_table(const at::Tensor& matrix);
/// Takes the finest scales that keep to the limit on a group of weights in `Int8Panel`.
Int8Rows quantize_map(const at::Tensor& matrix);

/// The size of a map's weights once they are packed for `run_gemms`.
int64_t packed_int8_bytes(int64_t outputs, int64_t inputs);
/// Fills `packed`: [packed_int8_bytes] int8. The layout is the same on every processor.
/// Throws an InputError if a group of weights is past its limit.
void pack_int8(const Int8Rows& weights, const at::Tensor& packed);

}  // namespace modex
