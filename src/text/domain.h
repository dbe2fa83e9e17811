#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "text/affixes.h"
#include "text/entity_rules.h"

namespace modex {

/// Which splits an import made for a domain, because its rows lacked them.
struct MadeSplits {
  static constexpr int kUnrecorded = -1;

  int seed = kUnrecorded;
  bool dev = false;
  bool test = false;

  bool is_recorded() const { return seed != kUnrecorded; }
  bool any() const { return dev || test; }
};

/// What a model knows of one domain's training data.
struct Domain {
  std::string name;
  /// Sorted. A label's number is its place here, so other domains cannot disturb it.
  std::vector<std::string> intents;
  std::vector<std::string> slots;
  int64_t utterances = 0;
  int64_t words = 0;
  /// Changes when a row does, but not with their order.
  std::string fingerprint;
  MadeSplits made_splits;
  EntityRules entity_rules;
  Affixes affixes;

  /// The same training rows are the same domain, however they were chosen.
  bool operator==(const Domain& other) const {
    return std::tie(name, intents, slots, utterances, words, fingerprint) ==
           std::tie(other.name, other.intents, other.slots, other.utterances, other.words,
                    other.fingerprint);
  }
  static auto fields(auto& self) {
    return std::tie(self.name, self.intents, self.slots, self.utterances, self.words,
                    self.fingerprint, self.made_splits, self.entity_rules, self.affixes);
  }
};

}  // namespace modex
