#include "models/nlu/balance.h"

#include <ATen/ops/zeros.h>

#include "core/json.h"
#include "kernels/launch.h"
#include "kernels/readback.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

/// A branch's part of a row of counts on the host.
std::span<double> counts_of(const at::Tensor& row, const Branch& branch) {
  return {row.data_ptr<double>() + branch.first_expert, branch.families.size()};
}

std::vector<int64_t> whole_numbers(std::span<const double> counts) {
  return {counts.begin(), counts.end()};
}

}  // namespace

GateBalance::GateBalance(const NluSpec& spec, at::Device device) : gated_(spec.branches()) {
  std::vector<int32_t> firsts = {0};
  for (const Branch& branch : gated_) firsts.push_back(branch.first_expert + branch.experts());
  first_experts_ = to_tensor(firsts, device);
  loads_ = at::zeros({spec.expert_layers(), firsts.back()}, at::device(device).dtype(at::kDouble));
  tally_ = loads_.clone();
  std::erase_if(gated_, [](const Branch& branch) { return !branch.has_gate(); });
}

UsageReader GateBalance::end_step(Communicator& world) {
  if (gated_.empty()) return no_usage;
  world.all_reduce(tally_.view(-1), "the experts' token counts")->wait();
  const kernels::Launcher launch(tally_.device());
  const int64_t branches = first_experts_.numel() - 1;
  launch(kernels::SettleLoads{launch.data<int32_t>(first_experts_), branches,
                              launch.data<double>(tally_), launch.data<double>(loads_)},
         tally_.size(0) * branches);
  const Readback tally(std::exchange(tally_, tally_.new_zeros(tally_.sizes())));
  return [this, tally] {
    const at::Tensor tokens = tally.read().sum(0);
    std::vector<ExpertUsage> usage;
    usage.reserve(gated_.size());
    for (const Branch& branch : gated_)
      usage.push_back({branch.name, whole_numbers(counts_of(tokens, branch))});
    return usage;
  };
}

Json GateBalance::state() const {
  const at::Tensor loads = loads_.cpu();
  Json state = Json::object();
  for (const Branch& branch : gated_) {
    for (int64_t layer = 0; layer < loads.size(0); ++layer)
      state[branch.name].push_back(whole_numbers(counts_of(loads[layer], branch)));
  }
  return state;
}

void GateBalance::restore(const Json& state) {
  const at::Tensor loads = loads_.cpu();
  for (const Branch& branch : gated_) {
    for (int64_t layer = 0; state.contains(branch.name) && layer < loads.size(0); ++layer) {
      const std::vector<double> counts = state.at(branch.name).at(layer);
      if (std::ssize(counts) == branch.experts())
        std::ranges::copy(counts, counts_of(loads[layer], branch).begin());
    }
  }
  loads_ = loads.to(loads_.device());
}

}  // namespace modex
