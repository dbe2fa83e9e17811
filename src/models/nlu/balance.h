#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <vector>

#include "core/usage.h"
#include "models/nlu/spec.h"
#include "parallel/channel.h"

namespace modex {

/// Counts where the gates send tokens, over all ranks and micro-batches. The balance loss goes by
/// a domain's last finished step, since a step's own counts are not whole until its backward
/// passes have begun.
class GateBalance {
 public:
  explicit GateBalance(const NluSpec& spec);

  /// `layer` counts from the first expert layer.
  void count(int64_t layer, std::span<const int64_t> rows_per_expert);
  /// All ranks call it together.
  void end_step(Channel& world);

  /// Each of a branch's experts' tokens over their mean. All 1 before the branch's first step.
  std::vector<float> relative_loads(int64_t layer, const Branch& branch) const;
  /// Of the step that ended last, summed over the layers.
  const std::vector<ExpertUsage>& usage() const { return usage_; }

  nlohmann::ordered_json state() const;
  /// Domains that have grown since start afresh.
  void restore(const nlohmann::ordered_json& state);

 private:
  size_t cell(int64_t layer, const Branch& branch) const {
    return (layer * experts_) + branch.first_expert;
  }

  std::vector<Branch> gated_;
  int64_t layers_;
  int64_t experts_;
  // Both [layers, experts].
  std::vector<int64_t> counting_;
  std::vector<int64_t> settled_;
  std::vector<ExpertUsage> usage_;
};

}  // namespace modex
