#include "models/nli/autoencoder.h"

#include <ATen/ops/cat.h>

#include "kernels/tensors.h"

namespace modex {

Autoencoder::Autoencoder(const UnitBuilder& builder, const RoutingConfig& config, int64_t width)
    : clusters_(config.clusters),
      bottleneck_(config.autoencoder.bottleneck),
      linear_(config.autoencoder.linear),
      project_(builder.linear("autoencoder.project", width, config.autoencoder.width, 1)),
      narrow_(builder.linear("autoencoder.narrow", config.autoencoder.width,
                             clusters_ * bottleneck_, UnitBuilder::kReluGain)),
      widen_(builder.linear("autoencoder.widen", clusters_ * (bottleneck_ + 1),
                            config.autoencoder.width, std::sqrt(static_cast<double>(clusters_)))),
      restore_(builder.linear("autoencoder.restore", config.autoencoder.width, width, 1)) {}

at::Tensor Autoencoder::keep_own(const Tape& tape, const at::Tensor& x,
                                 std::span<const int32_t> clusters) const {
  const int64_t rows = x.size(0);
  std::vector<float> ones(rows * clusters_);
  for (int64_t row = 0; row < rows; ++row) ones[(row * clusters_) + clusters[row]] = 1;
  const at::Tensor own = to_tensor(ones, x.device()).view({rows, clusters_, 1});
  const auto masked = [own, bottleneck = bottleneck_](const at::Tensor& all) {
    return all.unflatten(1, {own.size(1), bottleneck}).mul(own).flatten(1);
  };
  tape.record([masked, columns = x.size(1)](const at::Tensor& grad) {
    return masked(grad.narrow(1, 0, columns));
  });
  return at::cat({masked(x), own.flatten(1).mul(linear_ ? 0 : 1)}, 1);
}

at::Tensor Autoencoder::operator()(const Tape& tape, const at::Tensor& x,
                                   std::span<const int32_t> clusters, bool x_learns) const {
  const auto activate = [&](const at::Tensor& y) { return linear_ ? y : relu(tape, y); };
  if (linear_) {
    // Biases start at zero, and stay there without a gradient.
    tape.record([this](const at::Tensor& grad) {
      for (const Linear& map : {project_, narrow_, widen_, restore_}) map.bias->grad.zero_();
      return grad;
    });
  }
  const at::Tensor narrowed = activate(narrow_(tape, activate(project_(tape, x, x_learns))));
  return restore_(tape, widen_(tape, keep_own(tape, narrowed, clusters)));
}

}  // namespace modex
