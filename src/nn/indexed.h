#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

// Moving the rows of contiguous fp32 matrices by indices that the host has worked out.
namespace modex {

using Indices = std::vector<int64_t>;

/// Row i of the result is x[from[i]].
at::Tensor gather_rows(const at::Tensor& x, const Indices& from);

/// out[to[i]] += x[from[i]], or x[i] without `from`.
void add_rows(const at::Tensor& out, const Indices& to, const at::Tensor& x,
              const Indices& from = {});

/// The same into `rows` rows of zeros.
at::Tensor sum_rows(int64_t rows, const Indices& to, const at::Tensor& x, const Indices& from = {});

/// A tensor's numbers on the host, which waits for the device.
std::vector<float> floats_on_host(const at::Tensor& x);

}  // namespace modex
