#include "config/routing.h"

#include <cmath>

namespace modex {

namespace {

constexpr double kMostHistories = 4096;

void check_tables(const RoutingConfig& config) {
  const bool single = config.policy == PolicyKind::kSingle;
  if (!config.uses_tables()) {
    if (config.learner != Learner::kWpl) return;
    throw InputError("routing.learner wpl needs routing.storage=table");
  }
  if (single && (config.is_recursive() || bootstraps(config.learner))) {
    throw InputError(
        "a single table cannot tell the depths apart, as {} must; use routing.storage=network or "
        "routing.policy=per_decision",
        config.is_recursive() ? "a recursive network" : name_of(config.learner));
  }
  if (bootstraps(config.learner) && std::pow(config.actions(), config.depth - 1) > kMostHistories) {
    throw InputError(
        "{} needs a table row for each way to reach a depth, and there are over {}; lower "
        "routing.depth or routing.modules, or use routing.storage=network",
        config.learner, kMostHistories);
  }
}

void check_fixed_paths(const RoutingConfig& config) {
  if (config.policy != PolicyKind::kDispatched || config.is_recursive() || config.pass ||
      !config.uses_tables()) {
    throw InputError(
        "routing.learner all_paths gives each agent a fixed path, so routing.policy, "
        "routing.storage, routing.layout and routing.pass must keep their defaults; or choose "
        "another learner, such as advantage");
  }
  const double paths = std::pow(config.modules, config.depth);
  if (config.dispatcher != DispatcherKind::kSignature && config.clusters > paths) {
    throw InputError(
        "routing.learner all_paths needs a path for each of the {} routing.clusters, but "
        "routing.modules {} and routing.depth {} give {}",
        config.clusters, config.modules, config.depth, paths);
  }
}

}  // namespace

void check_routing(const RoutingConfig& config) {
  if (!config.is_routed()) return;
  if (config.dispatcher != DispatcherKind::kNone && config.policy != PolicyKind::kDispatched) {
    throw InputError("routing.policy {} has one agent, so routing.dispatcher must be none, not {}",
                     config.policy, config.dispatcher);
  }
  if (config.encoder != SentenceEncoder::kCbow || config.depth == 0) {
    throw InputError(
        "{} leaves nothing to route, so it needs routing.dispatcher=none and "
        "routing.policy=dispatched",
        config.depth == 0 ? "routing.depth 0" : "routing.encoder lstm");
  }
  if (config.has_fixed_paths()) return check_fixed_paths(config);
  if (config.pass && config.is_recursive())
    throw InputError("routing.pass is for the layered layout; a recursive network can stop");
  check_tables(config);
}

}  // namespace modex
