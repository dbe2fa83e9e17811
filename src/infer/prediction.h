#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "text/utterance.h"

namespace modex {

struct RankedLabel {
  std::string name;
  float confidence = 0;
  static auto fields(auto& self) { return std::tie(self.name, self.confidence); }
};

struct Entity {
  std::string name;
  Range range;
  /// Its part of the text, or what a synonym turns that into.
  std::string value;
  /// Empty if it has none.
  std::string role;
  std::string group;
  float confidence = 0;

  static auto fields(auto& self) {
    return std::tie(self.name, self.range, self.value, self.role, self.group, self.confidence);
  }
};

struct Prediction {
  /// Its slots are those that are scored. One with a role or a group is named `city[role=from]`.
  Utterance parse;
  float domain_confidence = 0;
  /// The chance that the intent is right, if the model is calibrated.
  float intent_confidence = 0;
  /// The text is rejected, and the intent is only the best guess.
  bool out_of_domain = false;
  /// The text is longer than the encoder takes, and its end was not read.
  bool truncated = false;
  /// The domains that were tried and answered "out of domain", in that order.
  std::vector<std::string> refused_by;
  /// What the confidence is made from: the network's probability of this domain and intent, or 0
  /// if it said "out of domain", and how like the intent's training rows the text is.
  float probability = 0;
  float similarity = 0;
  /// Likeliest first, and empty unless asked for. The intents are those of the head that answered.
  std::vector<RankedLabel> domain_ranking;
  std::vector<RankedLabel> intent_ranking;
  /// The slots, and what lookups and regexes find of entities that no row labels. In order.
  std::vector<Entity> entities;

  static auto fields(auto& self) {
    return std::tie(self.parse, self.domain_confidence, self.intent_confidence, self.out_of_domain,
                    self.truncated, self.refused_by, self.probability, self.similarity,
                    self.domain_ranking, self.intent_ranking, self.entities);
  }
};

/// One line of JSON: Rasa's parse result, plus the domain.
std::string to_json_line(const Prediction& prediction);

}  // namespace modex
