#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "config/routing.h"
#include "models/nli/decisions.h"

namespace modex {

/// All that decides a routing network's shape.
struct NliSpec {
  /// With nothing left `auto`.
  RoutingConfig routing;
  /// Word 0 is the unknown word. The training words follow, most frequent first, and then the
  /// others that have a given vector.
  int64_t words = 0;
  /// With the unknown word.
  int64_t training_words = 0;
  bool learns_vectors = false;
  /// Those of the training split, most frequent first.
  std::vector<std::string> signatures;

  /// Settles the keys that are `auto`, or that the others leave no choice.
  void resolve();

  bool clusters_offline() const {
    return routing.dispatcher == DispatcherKind::kKmeans ||
           routing.dispatcher == DispatcherKind::kAgglomerative;
  }
  bool has_autoencoder() const { return routing.dispatcher >= DispatcherKind::kAe; }
  bool learns_to_dispatch() const {
    return routing.dispatcher == DispatcherKind::kBasic || has_autoencoder();
  }

  /// The words that an autoencoder tells apart. It takes the others for the unknown word.
  int64_t autoencoder_words() const;
  /// Whether it dispatches by signature, and has no agent for this one.
  bool falls_back_for(const std::string& signature) const;

  /// WPL has no form for a network, so the dispatcher then learns advantages.
  Learner dispatcher_rule() const {
    return routing.learner == Learner::kWpl ? Learner::kAdvantage : routing.learner;
  }
};

nlohmann::ordered_json nli_spec_to_json(const NliSpec& spec);
NliSpec nli_spec_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
