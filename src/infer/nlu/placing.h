#pragma once

#include "infer/placing.h"
#include "models/nlu/spec.h"

namespace modex {

/// What training will ask of a model. By default, nothing.
struct Workload {
  /// Real ones, in a step.
  int utterances = 0;
  double ood_ratio = 0;
  ExchangeKind exchange = ExchangeKind::kMove;

  static Workload of(const RunConfig& config) {
    return {config.train.batch_size, config.model.ood_ratio, config.parallel.exchange};
  }
};

/// As the other function of this name, for the work that the domains' sizes give the experts.
Placement choose_placement(const NluSpec& spec, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks, const Workload& workload);

}  // namespace modex
