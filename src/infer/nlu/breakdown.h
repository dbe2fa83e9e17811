#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "infer/prediction.h"
#include "models/nlu/spec.h"

namespace modex {

class Channel;

/// Where predictions go wrong: counts by label, and the most confident mistakes.
class Breakdown {
 public:
  static constexpr size_t kMostMistakes = 50;

  void add(const Utterance& gold, const Prediction& predicted, bool exact);
  /// Makes rank 0's that of all ranks together.
  void gather(Channel& channel);
  /// The share of the rows that have the commonest intent.
  double top_intent_share() const;
  /// The keys `intents`, `confusion` and `errors` of evaluation.json.
  nlohmann::ordered_json to_json() const;

 private:
  struct Cell {
    int64_t rows = 0;
    int64_t exact = 0;
  };
  struct Mistake {
    float confidence = 0;
    Utterance gold;
    Utterance predicted;
    static auto fields(auto& self) { return std::tie(self.confidence, self.gold, self.predicted); }
  };

  void add_mistake(Mistake mistake);

  /// By true label, then by predicted one.
  std::map<IntentLabel, std::map<IntentLabel, Cell>> cells_;
  /// Most confident first.
  std::vector<Mistake> mistakes_;
};

}  // namespace modex
