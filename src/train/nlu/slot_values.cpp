#include "train/nlu/slot_values.h"

#include "text/unicode.h"

namespace modex {

SlotValues::SlotValues(const NluStore& store) {
  constexpr size_t kMostValues = 1024;
  store.for_each(Split::kTrain, [&](const Utterance& row) {
    for (const Slot& slot : row.slots) {
      Seen& seen = seen_[{row.domain, slot.name}];
      // A reservoir, which does not depend on the other slots.
      const size_t count = seen.count++;
      const size_t place = count < kMostValues ? count : Random(count).below(count + 1);
      if (place >= kMostValues) continue;
      if (place == seen.values.size()) seen.values.emplace_back();
      seen.values[place] = decode_utf8(slice(row.text, slot.range));
    }
  });
}

Utterance SlotValues::swapped(const Utterance& row, double share, Random& random) const {
  Utterance result = row;
  std::u32string text = decode_utf8(row.text);
  int32_t growth = 0;
  for (Slot& slot : result.slots) {
    Range& range = slot.range;
    range = {range.begin + growth, range.end + growth};
    if (random.uniform() >= share) continue;
    const std::vector<std::u32string>& values = seen_.at({row.domain, slot.name}).values;
    const std::u32string& value = values[random.below(values.size())];
    text.replace(range.begin, range.end - range.begin, value);
    const int32_t end = range.begin + static_cast<int32_t>(value.size());
    growth += end - std::exchange(range.end, end);
  }
  result.text = encode_utf8(text);
  return result;
}

}  // namespace modex
