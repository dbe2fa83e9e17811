#pragma once

#include <string>

#include "core/enums.h"

namespace modex {

enum class SentenceEncoder : uint8_t { kCbow, kLstm };
constexpr auto enum_names(SentenceEncoder /*any*/) { return name_list("cbow", "lstm"); }

enum class PairFeatures : uint8_t { kDifference, kDistance, kPlain };
constexpr auto enum_names(PairFeatures /*any*/) {
  return name_list("difference", "distance", "plain");
}

enum class ModuleLayout : uint8_t { kLayered, kRecursive };
constexpr auto enum_names(ModuleLayout /*any*/) { return name_list("layered", "recursive"); }

enum class PolicyKind : uint8_t { kDispatched, kPerDecision, kSingle };
constexpr auto enum_names(PolicyKind /*any*/) {
  return name_list("dispatched", "per_decision", "single");
}

enum class PolicyStorage : uint8_t { kAuto, kTable, kNetwork };
constexpr auto enum_names(PolicyStorage /*any*/) { return name_list("auto", "table", "network"); }

/// Those from `ae` on have an autoencoder.
enum class DispatcherKind : uint8_t {
  kNone,
  kSignature,
  kKmeans,
  kAgglomerative,
  kBasic,
  kAe,
  kAeAttention,
  kAeOnehot,
  kAeSeq
};
constexpr auto enum_names(DispatcherKind /*any*/) {
  return name_list("none", "signature", "kmeans", "agglomerative", "basic", "ae", "ae_attention",
                   "ae_onehot", "ae_seq");
}

enum class Learner : uint8_t {
  kAdvantage,
  kQLearning,
  kSarsa,
  kReinforce,
  kActorCritic,
  kWpl,
  kGumbel,
  kAllPaths
};
constexpr auto enum_names(Learner /*any*/) {
  return name_list("advantage", "q_learning", "sarsa", "reinforce", "actor_critic", "wpl", "gumbel",
                   "all_paths");
}

enum class GumbelEstimator : uint8_t { kScale, kStraightThrough };
constexpr auto enum_names(GumbelEstimator /*any*/) {
  return name_list("scale", "straight_through");
}

enum class RewardKind : uint8_t { kCorrect, kNegativeLoss };
constexpr auto enum_names(RewardKind /*any*/) { return name_list("correct", "negative_loss"); }

/// The `routing` section. docs/routing.md explains each key.
struct RoutingConfig {
  static constexpr int kAuto = 0;

  struct Autoencoder {
    /// The routing reward's share of the dispatcher's reward. The rest is for reconstruction.
    double alpha = 0.5;
    int width = 128;
    int bottleneck = 8;
    /// How many of the most frequent words it tells apart; 0 for all.
    int words = 0;
    /// Whether the reward takes the reconstruction loss relative to its recent mean.
    bool normalize = true;
    /// Without ReLU or biases.
    bool linear = false;
  };

  SentenceEncoder encoder = SentenceEncoder::kCbow;
  /// Of learned word vectors. Given ones have their own.
  int width = 100;
  int lstm_width = kAuto;
  /// 0 makes the classifier linear.
  int classifier_width = 300;
  PairFeatures features = PairFeatures::kDifference;

  int depth = 3;
  int modules = 3;
  ModuleLayout layout = ModuleLayout::kLayered;
  /// Whether a layered network may skip a depth.
  bool pass = false;

  PolicyKind policy = PolicyKind::kDispatched;
  PolicyStorage storage = PolicyStorage::kAuto;
  DispatcherKind dispatcher = DispatcherKind::kNone;
  int clusters = kAuto;
  /// The most premises that k-means or Ward's method sees.
  int cluster_sample = 10'000;
  Autoencoder autoencoder;

  Learner learner = Learner::kAdvantage;
  GumbelEstimator gumbel_estimator = GumbelEstimator::kScale;
  RewardKind reward = RewardKind::kCorrect;
  double collaboration = -0.1;
  int collaboration_window = 256;
  double table_rate = 0.1;
  double first_epsilon = 0.5;
  double last_epsilon = 0.05;
  /// The weight of the loss for uneven use of the paths, under `all_paths`.
  double balance = 0.1;

  bool is_routed() const {
    return dispatcher != DispatcherKind::kNone || policy != PolicyKind::kDispatched;
  }
  /// Whether each agent keeps to one path, and so has no policy.
  bool has_fixed_paths() const { return is_routed() && learner == Learner::kAllPaths; }
  bool is_recursive() const { return layout == ModuleLayout::kRecursive; }
  bool uses_tables() const {
    return storage == PolicyStorage::kAuto ? policy == PolicyKind::kDispatched
                                           : storage == PolicyStorage::kTable;
  }
  /// At each depth: the modules, and then perhaps one that skips.
  int actions() const { return modules + (is_routed() && (is_recursive() || pass)); }
};

/// Whether it learns from its own estimate of the next state, rather than from the return.
constexpr bool bootstraps(Learner learner) {
  return learner == Learner::kQLearning || learner == Learner::kSarsa;
}

/// Throws an InputError for keys that contradict each other.
void check_routing(const RoutingConfig& config);

}  // namespace modex
