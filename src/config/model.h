#pragma once

#include <map>
#include <string>

#include "core/enums.h"

namespace modex {

/// `classifier` is the separate domain classifier alone, which no config can name.
enum class Architecture : uint8_t {
  kDense,
  kSue,
  kHybrid,
  kPrototype,
  kMoe,
  kIndividual,
  kLowrank,
  kAdapter,
  kClassifier
};
constexpr auto enum_names(Architecture /*any*/) {
  return name_list("dense", "sue", "hybrid", "prototype", "moe", "individual", "lowrank", "adapter",
                   "classifier");
}

/// `none` is that of a model without heads per domain, which no config can name.
enum class RouterKind : uint8_t { kAuto, kHead, kClassifier, kPrototype, kGmm, kIntents, kNone };
constexpr auto enum_names(RouterKind /*any*/) {
  return name_list("auto", "head", "classifier", "prototype", "gmm", "intents", "none");
}

enum class Fallback : uint8_t { kExperts, kHeads };
constexpr auto enum_names(Fallback /*any*/) { return name_list("experts", "heads"); }

struct ModelConfig {
  /// The sizes of `encoder: scratch`.
  struct Scratch {
    int vocabulary = 4000;
    int layers = 4;
    int width = 128;
    int heads = 4;
    int inner_width = 512;
  };

  /// As a number of experts: a share of the budget.
  static constexpr int kAuto = 0;
  static constexpr int kMostExperts = 256;
  static constexpr int kMostMixed = 64;

  Architecture architecture = Architecture::kHybrid;
  /// A hub name, a folder, or "scratch".
  std::string encoder = "scratch";
  /// "auto" for the architecture's own.
  RouterKind router = RouterKind::kAuto;
  /// How many of the likeliest domains' experts a prediction mixes.
  int mixing = 1;
  /// What is run again for the next domain after "out of domain": its experts, or only its heads.
  Fallback fallback = Fallback::kExperts;
  /// What each slot costs in decoding, in nats.
  double slot_penalty = 0;
  double dropout = 0.1;
  /// Out-of-domain examples per real one.
  double ood_ratio = 1;
  /// The inner width of a low-rank expert or an adapter, or kAuto for a share of the encoder's.
  int expert_rank = kAuto;
  Scratch scratch;
  int experts_per_domain = 1;
  /// The exceptions to that.
  std::map<std::string, int> experts_of_domain;
  /// Experts in all. 0 gives the domains that share it two each on average.
  int expert_budget = 0;
  /// Experts per token, in a domain that has several.
  int top_k = 1;

  bool sets_experts() const {
    return experts_per_domain != 1 || !experts_of_domain.empty() || expert_budget > 0;
  }
};

}  // namespace modex
