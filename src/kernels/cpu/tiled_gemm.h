#pragma once

#include <span>

#include "kernels/cpu/product.h"

namespace modex::cpu {

/// Runs independent products, on all of libtorch's threads. T is float or bf16.
///
/// A library would generate code for each new number of tokens, wait while it copies weights from
/// memory, and leave the rest of a layer's work to further passes. Here weights are fetched and
/// packed as the arithmetic goes on, and a row's result never depends on the other rows.
template <typename T>
void tiled_gemm(std::span<const Product<T>> products);

}  // namespace modex::cpu
