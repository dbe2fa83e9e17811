#include "text/pair.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/error.h"
#include "text/category.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

constexpr std::array<std::u32string_view, 7> kClitics = {U"n't", U"'s", U"'re", U"'ve",
                                                         U"'ll", U"'d", U"'m"};

bool is_digit(char32_t c) { return c >= U'0' && c <= U'9'; }

// The categories from LU to NO are the letters, marks and numbers.
bool is_alphanumeric(char32_t c) {
  if (c >= U'a' && c <= U'z') return true;
  return category(c) >= UTF8PROC_CATEGORY_LU && category(c) <= UTF8PROC_CATEGORY_NO;
}

// Composed, in lower case, with plain apostrophes and without invisible characters.
std::u32string normalised(std::string_view sentence) {
  // Most sentences are plain ASCII, and mapping would take most of their time.
  if (std::ranges::all_of(sentence, [](char c) { return c >= ' ' && c <= '~'; })) {
    const std::string lower = ascii_lower(sentence);
    return {lower.begin(), lower.end()};
  }
  utf8proc_uint8_t* mapped = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(sentence.data()), std::ssize(sentence),
                   &mapped, static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_IGNORE));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  if (length < 0) throw InputError("the text is not UTF-8");
  std::u32string text =
      decode_utf8({reinterpret_cast<const char*>(mapped), static_cast<size_t>(length)});
  for (char32_t& c : text) c = c == U'’' || c == U'‘' || c == U'ʼ' ? U'\'' : to_lower(c);
  return text;
}

// As in o'clock, 3.5 and 1,000.
bool joins(char32_t before, char32_t c, char32_t after) {
  if (c == U'\'') return is_alphanumeric(after);
  return (c == U'.' || c == U',' || c == U':') && is_digit(before) && is_digit(after);
}

size_t word_length(std::u32string_view text, UnspacedWords unspaced) {
  const auto stands_alone = [&](char32_t c) {
    return unspaced == UnspacedWords::kCharacters && c > U'z' && is_unspaced(c);
  };
  if (stands_alone(text[0]))
    return std::find_if_not(text.begin() + 1, text.end(), continues_character) - text.begin();
  if (!is_alphanumeric(text[0])) {
    for (const std::u32string_view clitic : kClitics) {
      const bool ends = text.size() <= clitic.size() || !is_alphanumeric(text[clitic.size()]);
      if (text.starts_with(clitic) && ends) return clitic.size();
    }
    return 1;
  }
  size_t end = 1;
  while (end < text.size() && !stands_alone(text[end]) &&
         (is_alphanumeric(text[end]) ||
          (end + 1 < text.size() && joins(text[end - 1], text[end], text[end + 1])))) {
    ++end;
  }
  return end;
}

void add_word(std::u32string_view word, std::vector<std::string>& words) {
  const auto first = std::ssize(words);
  while (!word.empty()) {
    const auto* clitic =
        std::ranges::find_if(kClitics, [&](auto ending) { return word.ends_with(ending); });
    size_t length = clitic == kClitics.end() ? word.size() : clitic->size();
    if (word == U"cannot") length = 3;
    words.push_back(encode_utf8(word.substr(word.size() - length)));
    word.remove_suffix(length);
  }
  std::reverse(words.begin() + first, words.end());
}

}  // namespace

std::vector<std::string> sentence_words(std::string_view sentence, UnspacedWords unspaced) {
  const std::u32string text = normalised(sentence);
  std::vector<std::string> words;
  for (std::u32string_view rest = text; !rest.empty();) {
    const size_t length = word_length(rest, unspaced);
    if (!is_space(rest[0]) && category(rest[0]) != UTF8PROC_CATEGORY_CC)
      add_word(rest.substr(0, length), words);
    rest.remove_prefix(length);
  }
  return words;
}

}  // namespace modex
