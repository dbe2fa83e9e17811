#include "text/words.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "text/unicode.h"

namespace modex {
namespace {

constexpr auto kUnspacedScripts = std::to_array<Range>({
    {0x0E00, 0x10A0},    // Thai, Lao, Tibetan, Myanmar
    {0x1780, 0x1800},    // Khmer
    {0x2E80, 0x3130},    // Han radicals, kana, Bopomofo
    {0x31F0, 0xA000},    // Han
    {0xF900, 0xFB00},    // Han compatibility forms
    {0xFF66, 0xFFA0},    // Half-width kana
    {0x20000, 0x40000},  // Han extensions
});

bool joins_a_run(utf8proc_int32_t c) {
  const auto category = utf8proc_category(c);
  const bool letter_or_digit = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
  return letter_or_digit && !is_unspaced(static_cast<char32_t>(c));
}

}  // namespace

bool is_unspaced(char32_t c) {
  return std::ranges::any_of(kUnspacedScripts, [code = static_cast<int32_t>(c)](Range script) {
    return code >= script.begin && code < script.end;
  });
}

std::vector<Range> split_words(std::u32string_view text) {
  std::vector<Range> words;
  bool in_run = false;
  utf8proc_int32_t grapheme_state = 0;
  for (int32_t i = 0; i < std::ssize(text); ++i) {
    const auto c = static_cast<utf8proc_int32_t>(text[i]);
    const bool same_character =
        i > 0 && !utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(text[i - 1]), c,
                                                   &grapheme_state);
    if (is_space(text[i])) continue;
    const bool adjacent = !words.empty() && words.back().end == i;
    if (adjacent && (same_character || (in_run && joins_a_run(c)))) {
      ++words.back().end;
    } else {
      words.push_back({i, i + 1});
      in_run = joins_a_run(c);
    }
  }
  return words;
}

}  // namespace modex
