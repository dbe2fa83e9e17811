#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "properties/seeds.h"
#include "text/unicode.h"

namespace modex {

inline const std::vector<std::string>& slot_names() {
  static const std::vector<std::string> kSorted = {"a", "place name", "time:zone", "日期"};
  return kSorted;
}

/// A text that is put together from words, so that its words and slots are known beforehand.
struct LabelledSentence {
  std::u32string text;
  std::vector<Range> words;
  /// The same slots, counting words and counting code points.
  std::vector<Slot> word_slots;
  std::vector<Slot> slots;
};

inline void add_word(LabelledSentence& sentence, Random& random) {
  // The characters of one alphabet join into a word. Some take several code points.
  static const std::vector<std::vector<std::u32string>> kAlphabets = {
      {U"a", U"Z", U"7", U"ß", U"\u00e9", U"e\u0301"},
      {U"д", U"Я", U"λ", U"Ω"},
      {U"\u0645", U"\u0631\u064e", U"\u05e9", U"\u0663"},
      {U"क", U"कि", U"ना"},
      {U"한", U"국", U"\u1112\u1161\u11ab"},
      {U"\U00010437", U"\U0001d400"}};
  // Each of these is a word, with or without spaces.
  static const std::vector<std::u32string> kLoners = {U"天",
                                                      U"气",
                                                      U"\U00020bb7",
                                                      U"あ",
                                                      U"か\u3099",
                                                      U"ก",
                                                      U"น\u0e49",
                                                      U",",
                                                      U":",
                                                      U"'",
                                                      U"。",
                                                      U"\U0001f600",
                                                      U"\U0001f44d\U0001f3fd",
                                                      U"\U0001f469\u200d\U0001f4bb",
                                                      U"\U0001f1e9\U0001f1ea"};
  static const std::vector<std::u32string> kSpaces = {U" ",      U" ",      U"  ",  U"\t",
                                                      U"\u00a0", U"\u3000", U"\r\n"};
  std::u32string& text = sentence.text;
  const bool loner = random.below(3) == 0;
  const bool after_loner = std::ranges::any_of(
      kLoners, [&](const std::u32string& word) { return text.ends_with(word); });
  const bool needs_space = !text.empty() && !loner && !after_loner;
  if (needs_space || random.below(2) == 0) text += one_of(kSpaces, random);
  const auto begin = static_cast<int32_t>(text.size());
  if (loner) {
    text += one_of(kLoners, random);
  } else {
    const auto& alphabet = one_of(kAlphabets, random);
    for (size_t left = 1 + random.below(6); left > 0; --left) text += one_of(alphabet, random);
  }
  sentence.words.push_back({begin, static_cast<int32_t>(text.size())});
}

inline LabelledSentence random_sentence(Random& random, size_t most_words) {
  LabelledSentence sentence;
  const auto words = static_cast<int32_t>(random.below(most_words + 1));
  for (int32_t word = 0; word < words; ++word) add_word(sentence, random);
  for (int32_t begin = 0, end = 0; begin < words; begin = end) {
    end = std::min(words, begin + 1 + static_cast<int32_t>(random.below(3)));
    if (random.below(2) == 0) continue;
    const std::string& name = one_of(slot_names(), random);
    sentence.word_slots.push_back({name, {begin, end}});
    sentence.slots.push_back({name, {sentence.words[begin].begin, sentence.words[end - 1].end}});
  }
  return sentence;
}

}  // namespace modex
