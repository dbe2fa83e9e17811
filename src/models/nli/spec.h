#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "config/routing.h"
#include "models/encoders/shape.h"
#include "models/nli/decisions.h"

namespace modex {

/// A pretrained encoder, whose last `routing.depth` layers have `routing.modules` experts.
struct PairTransformer {
  std::string name;
  /// The hub's commit, if it came from there.
  std::string revision;
  EncoderShape shape;
  /// Whether the hypothesis has a token type of its own.
  bool second_segment = false;
  /// Of a training pair.
  double mean_tokens = 0;
};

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
  /// In place of the word vectors and their modules.
  std::optional<PairTransformer> transformer;

  /// Settles the keys that are `auto`, or that the others leave no choice.
  void resolve();
  /// Throws an InputError if its parts contradict each other.
  void check() const;

  bool clusters_offline() const {
    return routing.dispatcher == DispatcherKind::kKmeans ||
           routing.dispatcher == DispatcherKind::kAgglomerative;
  }
  bool has_autoencoder() const { return routing.dispatcher >= DispatcherKind::kAe; }
  bool learns_to_dispatch() const {
    return routing.dispatcher == DispatcherKind::kBasic || has_autoencoder();
  }

  /// How many paths a pair takes in training.
  int paths_in_training() const {
    return routing.has_fixed_paths() && learns_to_dispatch() ? routing.clusters : 1;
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
