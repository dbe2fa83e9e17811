#pragma once

#include <ATen/core/Tensor.h>

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "core/usage.h"
#include "models/nlu/spec.h"
#include "parallel/communicator.h"

namespace modex {

/// Counts where the gates send tokens, over all ranks and micro-batches, without leaving the
/// device. The balance loss goes by a domain's last finished step, since a step's own counts are
/// not whole until its backward passes have begun.
class GateBalance {
 public:
  GateBalance(const NluSpec& spec, at::Device device);

  // Both [experts] fp64. `layer` counts from the first expert layer.
  /// What this step's tokens are added to.
  at::Tensor tally(int64_t layer) const { return tally_[layer]; }
  /// Zeros before a branch's first step.
  at::Tensor loads(int64_t layer) const { return loads_[layer]; }

  /// All ranks call it together. The usage is summed over the layers.
  UsageReader end_step(Communicator& world);

  nlohmann::ordered_json state() const;
  /// Domains that have grown since start afresh.
  void restore(const nlohmann::ordered_json& state);

 private:
  std::vector<Branch> gated_;
  at::Tensor first_experts_;  // [branches + 1] int32
  // Both [layers, experts].
  at::Tensor tally_;
  at::Tensor loads_;
};

}  // namespace modex
