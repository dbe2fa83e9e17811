#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace modex {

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

  bool operator==(const Domain&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.name, self.intents, self.slots, self.utterances, self.words,
                    self.fingerprint);
  }
};

}  // namespace modex
