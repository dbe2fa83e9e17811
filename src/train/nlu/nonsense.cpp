#include "train/nlu/nonsense.h"

#include <set>

#include "text/unicode.h"

namespace modex {

std::vector<Utterance> make_nonsense(std::span<const Utterance> rows, size_t count, Random random) {
  constexpr size_t kMostWords = 5;
  constexpr size_t kShortestWord = 3;
  constexpr size_t kWordLengths = 6;
  std::set<char32_t> seen;
  for (const Utterance& row : rows) {
    for (const char32_t c : decode_utf8(row.text)) {
      const char32_t lower = to_lower(c);
      if ((lower >= U'a' && lower <= U'z') || (lower > U'\x7f' && !is_space(c))) seen.insert(lower);
    }
  }
  std::u32string letters(seen.begin(), seen.end());
  if (letters.empty()) letters = U"abcdefghijklmnopqrstuvwxyz";
  std::vector<Utterance> nonsense(count);
  for (Utterance& row : nonsense) {
    std::u32string text;
    for (size_t words = 1 + random.below(kMostWords); words > 0; --words) {
      for (size_t left = kShortestWord + random.below(kWordLengths); left > 0; --left)
        text += letters[random.below(letters.size())];
      if (words > 1) text += U' ';
    }
    row.text = encode_utf8(text);
  }
  return nonsense;
}

}  // namespace modex
