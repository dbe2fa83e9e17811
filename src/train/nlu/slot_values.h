#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/random.h"
#include "data/service/nlu_store.h"

namespace modex {

/// The values that each domain's slots take in the training rows, or a sample of very many.
class SlotValues {
 public:
  explicit SlotValues(const NluStore& store);

  /// The row with each slot's value replaced, by the chance `share`, with one of that slot's.
  Utterance swapped(const Utterance& row, double share, Random& random) const;

 private:
  struct Seen {
    std::vector<std::u32string> values;
    size_t count = 0;
  };
  /// By domain and slot.
  std::map<std::pair<std::string, std::string>, Seen> seen_;
};

}  // namespace modex
