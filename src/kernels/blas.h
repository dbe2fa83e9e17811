#pragma once

#include <c10/util/BFloat16.h>

namespace modex::kernels {

/// c += a b, from bf16 straight into fp32, which libtorch does not offer in all its versions. As
/// BLAS takes it, the matrices lie in columns.
struct MixedProduct {
  bool transpose_a;
  bool transpose_b;
  int m;
  int n;
  int k;
  const c10::BFloat16* a;
  int lda;
  const c10::BFloat16* b;
  int ldb;
  float* c;
  int ldc;
};

}  // namespace modex::kernels
