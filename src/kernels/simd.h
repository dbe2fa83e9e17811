#pragma once

// Compiles a CPU kernel for AVX2 as well as the baseline, and picks one when the program starts,
// so that a build from a login node runs on any compute node.
// ThreadSanitizer is not ready when the loader chooses a clone.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MODEX_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define MODEX_VECTORIZED
#endif
