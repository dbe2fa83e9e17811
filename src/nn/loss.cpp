#include "nn/loss.h"

namespace modex {

Loss cross_entropy(const at::Tensor& logits, const at::Tensor& targets, double weight) {
  const at::Tensor columns = targets.unsqueeze(1);
  const at::Tensor log_probabilities = logits.log_softmax(1);
  const at::Tensor chosen = log_probabilities.gather(1, columns);
  return {chosen.sum(at::kDouble).mul_(-weight),
          log_probabilities.exp().scatter_(1, columns, chosen.expm1()).mul_(weight)};
}

}  // namespace modex
