#include "text/tokenizers/pre_tokenizers.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "text/category.h"
#include "text/unicode.h"

namespace modex {
namespace {

bool is_punctuation(char32_t c) {
  if (c < 0x80) return std::ispunct(static_cast<int>(c)) != 0;
  return category(c) >= UTF8PROC_CATEGORY_PC && category(c) <= UTF8PROC_CATEGORY_PO;
}

PreTokenizer split_at_spaces(bool punctuation_too) {
  return [=](const AlignedText& from, std::vector<AlignedText>& words) {
    size_t begin = 0;
    for (size_t i = 0; i <= from.text.size(); ++i) {
      const bool blank = i == from.text.size() || is_space(from.text[i]);
      if (!blank && !(punctuation_too && is_punctuation(from.text[i]))) continue;
      if (begin < i) words.push_back(from.part(begin, i));
      if (!blank) words.push_back(from.part(i, i + 1));
      begin = i + 1;
    }
  };
}

AlignedText starting_with(char32_t c, AlignedText text) {
  if (text.text[0] == c) return text;
  text.text.insert(0, 1, c);
  text.origins.insert(text.origins.begin(), Range(text.origins[0]));
  return text;
}

enum class CharacterClass : uint8_t { kLetter, kNumber, kSpace, kOther };

CharacterClass class_of(char32_t c) {
  if (is_space(c)) return CharacterClass::kSpace;
  const auto kind = category(c);
  if (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO) return CharacterClass::kLetter;
  return kind >= UTF8PROC_CATEGORY_ND && kind <= UTF8PROC_CATEGORY_NO ? CharacterClass::kNumber
                                                                      : CharacterClass::kOther;
}

// The length that this pattern matches, which RE2 cannot run because it looks ahead:
// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
size_t gpt2_word(std::u32string_view text) {
  for (const std::u32string_view ending : {U"'s", U"'t", U"'re", U"'ve", U"'m", U"'ll", U"'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  size_t end = text[0] == U' ' && text.size() > 1 ? 1 : 0;
  const CharacterClass run = class_of(text[end]);
  while (end < text.size() && class_of(text[end]) == run) ++end;
  return run == CharacterClass::kSpace && end > 1 && end < text.size() ? end - 1 : end;
}

// Printable bytes stand for themselves, and the others in turn for the code points from 256 on.
constexpr auto kByteLetters = [] {
  std::array<char32_t, 256> letters{};
  for (char32_t byte = 0, spare = 256; byte < letters.size(); ++byte) {
    const bool printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    letters[byte] = printable ? byte : spare++;
  }
  return letters;
}();
static_assert(kByteLetters[' '] == kSpaceByte);

}  // namespace

PreTokenizer whitespace_split() { return split_at_spaces(false); }
PreTokenizer bert_pre_tokenizer() { return split_at_spaces(true); }

PreTokenizer byte_level(bool add_prefix_space, bool split) {
  return [=](const AlignedText& given, std::vector<AlignedText>& words) {
    const AlignedText from = add_prefix_space ? starting_with(U' ', given) : given;
    const std::u32string_view text = from.text;
    for (size_t at = 0; at < text.size();) {
      AlignedText& word = words.emplace_back();
      for (const size_t end = split ? at + gpt2_word(text.substr(at)) : text.size(); at < end;
           ++at) {
        for (const unsigned char byte : encode_utf8(text.substr(at, 1)))
          word.add(kByteLetters[byte], from.origins[at]);
      }
    }
  };
}

PreTokenizer metaspace(char32_t mark, Prepend prepend, bool split) {
  return [=](const AlignedText& given, std::vector<AlignedText>& words) {
    AlignedText from = given;
    std::ranges::replace(from.text, U' ', mark);
    if (prepend == Prepend::kAlways || (prepend == Prepend::kFirst && from.origins[0].begin == 0))
      from = starting_with(mark, std::move(from));
    for (size_t begin = 0, end = 0; begin < from.text.size(); begin = end) {
      end = std::min(split ? from.text.find(mark, begin + 1) : SIZE_MAX, from.text.size());
      words.push_back(from.part(begin, end));
    }
  };
}

}  // namespace modex
