#include "models/nlu/balance.h"

#include <algorithm>
#include <numeric>

#include "core/json.h"

namespace modex {

GateBalance::GateBalance(const NluSpec& spec)
    : gated_(spec.branches()),
      layers_(spec.expert_layers()),
      experts_(std::ssize(spec.expert_loads())),
      counting_(layers_ * experts_, 0),
      settled_(counting_) {
  std::erase_if(gated_, [](const Branch& branch) { return !branch.has_gate(); });
}

void GateBalance::count(int64_t layer, std::span<const int64_t> rows_per_expert) {
  for (int64_t expert = 0; expert < experts_; ++expert)
    counting_[(layer * experts_) + expert] += rows_per_expert[expert];
}

void GateBalance::end_step(Channel& world) {
  if (gated_.empty()) return;
  world.sum(counting_, "the experts' token counts");
  usage_.clear();
  for (const Branch& branch : gated_) {
    std::vector<int64_t> tokens(branch.experts(), 0);
    for (int64_t layer = 0; layer < layers_; ++layer) {
      const auto counts = std::span(counting_).subspan(cell(layer, branch), tokens.size());
      if (std::reduce(counts.begin(), counts.end()) > 0)
        std::ranges::copy(counts, &settled_[cell(layer, branch)]);
      std::ranges::transform(counts, tokens, tokens.begin(), std::plus{});
    }
    usage_.push_back({branch.name, std::move(tokens)});
  }
  std::ranges::fill(counting_, 0);
}

std::vector<float> GateBalance::relative_loads(int64_t layer, const Branch& branch) const {
  const auto counts = std::span(settled_).subspan(cell(layer, branch), branch.experts());
  const auto total = static_cast<float>(std::reduce(counts.begin(), counts.end()));
  std::vector<float> loads;
  for (const int64_t count : counts)
    loads.push_back(total > 0 ? static_cast<float>(count * branch.experts()) / total : 1);
  return loads;
}

Json GateBalance::state() const {
  Json state = Json::object();
  for (const Branch& branch : gated_) {
    for (int64_t layer = 0; layer < layers_; ++layer) {
      const int64_t* counts = &settled_[cell(layer, branch)];
      state[branch.name].push_back(std::vector(counts, counts + branch.experts()));
    }
  }
  return state;
}

void GateBalance::restore(const Json& state) {
  for (const Branch& branch : gated_) {
    for (int64_t layer = 0; state.contains(branch.name) && layer < layers_; ++layer) {
      const std::vector<int64_t> counts = state.at(branch.name).at(layer);
      if (std::ssize(counts) == branch.experts())
        std::ranges::copy(counts, &settled_[cell(layer, branch)]);
    }
  }
}

}  // namespace modex
