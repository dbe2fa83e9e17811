#include "models/nli/features.h"

#include <ATen/ops/cat.h>

namespace modex {

int64_t feature_blocks(PairFeatures kind) { return kind == PairFeatures::kPlain ? 2 : 4; }

at::Tensor pair_features(const Tape& tape, const at::Tensor& sentences, PairFeatures kind) {
  const std::vector<at::Tensor> halves = sentences.chunk(2);
  if (kind == PairFeatures::kPlain) {
    tape.record([](const at::Tensor& grad) { return at::cat(grad.chunk(2, 1)); });
    return at::cat(halves, 1);
  }
  const at::Tensor& u = halves[0];
  const at::Tensor& v = halves[1];
  const at::Tensor difference = u.sub(v);
  const at::Tensor signs = kind == PairFeatures::kDistance ? difference.sign() : at::Tensor();
  tape.record([u, v, signs](const at::Tensor& grad) {
    const std::vector<at::Tensor> of = grad.chunk(4, 1);
    const at::Tensor of_difference = signs.defined() ? of[2].mul(signs) : of[2];
    return at::cat(
        {of[0].add(of_difference).addcmul_(of[3], v), of[1].sub(of_difference).addcmul_(of[3], u)});
  });
  return at::cat({u, v, signs.defined() ? difference.abs_() : difference, u.mul(v)}, 1);
}

}  // namespace modex
