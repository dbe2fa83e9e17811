#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/json.h"
#include "core/scores.h"
#include "parallel/channel.h"

namespace modex {

/// Counts what a routing network made of some pairs.
class NliTally {
 public:
  struct Outcome {
    int32_t cluster = 0;
    std::vector<int32_t> path;
    std::string signature;
    int32_t gold = 0;
    int32_t answer = 0;

    auto operator<=>(const Outcome&) const = default;
    static auto fields(auto& self) {
      return std::tie(self.cluster, self.path, self.signature, self.gold, self.answer);
    }
  };

  void add(const Outcome& outcome) { ++counts_[outcome]; }
  /// Gives every rank the counts of all. An entropy must be taken after this, never averaged.
  void pool(Channel& channel);

  Scores scores() const;
  std::map<std::string, int64_t> signatures() const;
  /// The share of the pairs that took the most common path.
  double top_path_share() const;
  /// The same for the most common true label.
  double top_label_share() const;
  /// As evaluation.json has it.
  Json breakdown() const;

 private:
  template <typename Key>
  std::map<Key, int64_t> count_by(Key Outcome::* key, bool only_right = false) const;

  std::map<Outcome, int64_t> counts_;
};

}  // namespace modex
