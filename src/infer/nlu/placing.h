#pragma once

#include "models/nlu/spec.h"
#include "nn/units.h"
#include "parallel/device_context.h"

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

/// The placement that sends the fewest bytes between nodes, among those that leave a rank's memory
/// room to work in. If none does, it has the least state. `context.world` is not used.
Placement choose_placement(const NluSpec& spec, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks, const Workload& workload);

}  // namespace modex
