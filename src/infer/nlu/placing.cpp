#include "infer/nlu/placing.h"

#include <algorithm>
#include <cmath>

namespace modex {
namespace {

/// The data's size, in the units of a branch's load.
struct DataSize {
  explicit DataSize(const NluSpec& spec) {
    for (const Domain& domain : spec.domains) utterances += static_cast<double>(domain.utterances);
    for (const Branch& branch : spec.branches()) tokens += static_cast<double>(branch.load);
  }
  double mean_length() const { return tokens / std::max(utterances, 1.0); }

  double utterances = 0;
  double tokens = 0;
};

/// Each of a domain's utterances also brings it others' examples, which are of the mean length.
std::vector<int64_t> loads_in_training(const NluSpec& spec, double ood_ratio) {
  std::vector<int64_t> loads = spec.expert_loads();
  if (!spec.out_of_domain_label) return loads;
  const double brought = ood_ratio * DataSize(spec).mean_length();
  const std::vector<Branch> branches = spec.branches();
  for (size_t index = 0; index < branches.size(); ++index) {
    const Branch& branch = branches[index];
    const double tokens = brought * static_cast<double>(spec.domains[index].utterances);
    for (int number = 0; number < branch.experts(); ++number) {
      loads[branch.first_expert + number] +=
          std::llround(tokens * spec.copies_per_token(branch) / branch.experts());
    }
  }
  return loads;
}

/// What a step's tokens would send if each were on another node than its expert.
double token_bytes(const NluSpec& spec, const Workload& workload, at::ScalarType precision) {
  if (!spec.has_experts()) return 0;
  const double foreign = spec.out_of_domain_label ? workload.ood_ratio : 0;
  // A real utterance starts at its expert, so only a foreign one moves, and its gradient.
  double trips = 2 * foreign;
  if (workload.exchange == ExchangeKind::kDispatch || !spec.gates.empty()) {
    trips = 4 * (1 + foreign) * static_cast<double>(spec.whole_encoders ? 1 : spec.expert_layers());
  }
  return trips * workload.utterances * DataSize(spec).mean_length() *
         static_cast<double>(spec.encoder.width * at::elementSize(precision));
}

}  // namespace

Placement choose_placement(const NluSpec& spec, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks, const Workload& workload) {
  return choose_placement({loads_in_training(spec, workload.ood_ratio), workload.utterances > 0,
                           token_bytes(spec, workload, context.precision)},
                          registry, context, ranks);
}

}  // namespace modex
