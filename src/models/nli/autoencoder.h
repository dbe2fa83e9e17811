#pragma once

#include "models/nli/layers.h"
#include "models/nli/spec.h"

namespace modex {

/// Rebuilds an encoding through one of several narrow bottlenecks, between shared projections.
class Autoencoder {
 public:
  Autoencoder(const UnitBuilder& builder, const RoutingConfig& config, int64_t width);

  /// Row i goes through the bottleneck `clusters[i]`.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, std::span<const int32_t> clusters,
                        bool x_learns) const;

 private:
  at::Tensor keep_own(const Tape& tape, const at::Tensor& x,
                      std::span<const int32_t> clusters) const;

  int64_t clusters_;
  int64_t bottleneck_;
  bool linear_;
  Linear project_;
  /// The bottlenecks lie side by side. They are so narrow that computing all, and then masking,
  /// is faster than a product for each.
  Linear narrow_;
  /// It also takes the cluster as a one-hot row, which gives each its own bias.
  Linear widen_;
  Linear restore_;
};

}  // namespace modex
