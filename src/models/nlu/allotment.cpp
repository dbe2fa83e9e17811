#include "models/nlu/allotment.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace modex {
namespace {

void check_domains(const std::map<std::string, int>& counts, const NluSpec& spec,
                   std::string_view setting) {
  const std::vector<std::string> names = names_of(spec.domains);
  for (const auto& [name, count] : counts) {
    if (std::ranges::count(names, name) == 0) {
      throw InputError("{} names the domain '{}', but the domains are: {}", setting, name,
                       listing(names, 40));
    }
  }
}

Gate gate_of(const std::string& domain, int experts) {
  Gate gate{domain, std::vector<int>(experts)};
  std::iota(gate.families.begin(), gate.families.end(), 0);
  return gate;
}

// Each further expert goes to the domain whose experts are busiest.
void spend_budget(const ModelConfig& config, const std::vector<Branch>& branches,
                  const std::vector<size_t>& open, std::vector<int>& counts) {
  const int needed = std::reduce(counts.begin(), counts.end());
  const int budget =
      config.expert_budget > 0 ? config.expert_budget : needed + static_cast<int>(open.size());
  if (budget < needed) {
    throw InputError("model.expert_budget is {}, but the {} domains need at least {} experts",
                     budget, branches.size(), needed);
  }
  const auto load_per_expert = [&](size_t index) {
    return counts[index] < ModelConfig::kMostExperts
               ? static_cast<double>(branches[index].load) / counts[index]
               : 0;
  };
  for (int left = budget - needed; left > 0; --left) {
    int& count = counts[std::ranges::max(open, {}, load_per_expert)];
    count = std::min(count + 1, ModelConfig::kMostExperts);
  }
}

}  // namespace

void check_takes_experts(const ModelConfig& config, const NluSpec& spec) {
  if (!config.sets_experts()) return;
  if (!spec.has_experts()) {
    throw InputError("model.experts_per_domain is set, but model.architecture {} has no experts",
                     spec.architecture);
  }
  if (spec.whole_encoders)
    throw InputError("model.experts_per_domain is set, but individual has one encoder per domain");
}

std::vector<Gate> allot_experts(const ModelConfig& config, const NluSpec& spec) {
  if (!config.sets_experts()) return {};
  check_takes_experts(config, spec);
  check_domains(config.experts_of_domain, spec, "model.experts_per_domain");
  const std::vector<Branch> branches = spec.branches();
  std::vector<int> counts;
  std::vector<size_t> open;
  for (const Branch& branch : branches) {
    const auto named = config.experts_of_domain.find(branch.name);
    const int count =
        named == config.experts_of_domain.end() ? config.experts_per_domain : named->second;
    if (count == ModelConfig::kAuto) open.push_back(counts.size());
    counts.push_back(count == ModelConfig::kAuto ? 1 : count);
  }
  if (!open.empty()) {
    spend_budget(config, branches, open, counts);
  } else if (config.expert_budget > 0) {
    throw InputError("model.expert_budget is set, but no model.experts_per_domain is auto");
  }

  std::vector<Gate> gates;
  for (size_t index = 0; index < branches.size(); ++index) {
    if (counts[index] > 1) gates.push_back(gate_of(branches[index].name, counts[index]));
  }
  return gates;
}

NluSpec grow_spec(NluSpec spec, const std::map<std::string, int>& counts) {
  if (!spec.has_experts()) throw InputError("a {} model has no experts to grow", spec.architecture);
  if (spec.whole_encoders)
    throw InputError("an individual model has one encoder per domain, and cannot grow");
  check_domains(counts, spec, "--experts");
  const std::vector<Branch> branches = spec.branches();
  spec.gates.clear();
  for (const Branch& branch : branches) {
    const auto named = counts.find(branch.name);
    const int count = named == counts.end() ? branch.experts() : named->second;
    if (count < branch.experts()) {
      throw InputError("domain '{}' has {} experts, and cannot shrink to {}", branch.name,
                       branch.experts(), count);
    }
    if (count == 1) continue;
    // Copies of a lone expert are all alike, so any mixture of them gives the same answer.
    Gate gate = gate_of(branch.name, count);
    for (int expert = 0; branch.has_gate() && expert < count; ++expert)
      gate.families[expert] = branch.families[expert % branch.experts()];
    spec.gates.push_back(std::move(gate));
  }
  return spec;
}

}  // namespace modex
