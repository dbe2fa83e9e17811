#pragma once

#include "kernels/attention.h"

// The CPU's attention, which takes one head of one sequence at a time, with a vector across keys.
// `weights` may be null if there will be no backward pass. T is float or bf16.
namespace modex::cpu {

template <typename T>
void attention_forward(const kernels::Attention<T, 1>& a, int64_t sequences, T* output);

template <typename T>
void attention_backward(const kernels::Attention<T, 1>& a, int64_t sequences, const T* grad_output,
                        T* grad_qkv);

}  // namespace modex::cpu
