#include "text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "core/error.h"

namespace modex {
namespace {

bool try_decode(std::string_view text, std::u32string& decoded) {
  decoded.reserve(text.size());
  while (!text.empty()) {
    if (static_cast<unsigned char>(text.front()) < 0x80) {
      decoded += static_cast<char32_t>(text.front());
      text.remove_prefix(1);
      continue;
    }
    utf8proc_int32_t c = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &c);
    if (length < 0) return false;
    decoded += static_cast<char32_t>(c);
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace

bool is_valid_utf8(std::string_view text) {
  std::u32string decoded;
  return try_decode(text, decoded);
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string decoded;
  if (!try_decode(text, decoded)) throw InputError("the text is not UTF-8");
  return decoded;
}

std::string encode_utf8(std::u32string_view text) {
  std::string encoded;
  for (const char32_t c : text) {
    if (c < 0x80) {
      encoded += static_cast<char>(c);
      continue;
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), bytes.data());
    encoded.append(bytes.begin(), bytes.begin() + length);
  }
  return encoded;
}

std::string slice(std::string_view text, Range range) {
  return encode_utf8(decode_utf8(text).substr(range.begin, range.end - range.begin));
}

bool is_space(char32_t c) {
  if (c < 0xA0) return (c >= U'\t' && c <= U'\r') || c == U' ' || c == 0x85;
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

std::u32string_view trim(std::u32string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

char32_t to_lower(char32_t c) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(c)));
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

void check_accents(std::u32string_view text) {
  // The library sorts a run of accents in quadratic time.
  constexpr int kMostAccents = 256;
  for (int run = 0; const char32_t c : text) {
    run = continues_character(c) ? run + 1 : 0;
    if (run > kMostAccents)
      throw InputError("a character has more accents than the limit of {}", kMostAccents);
  }
}

std::string to_nfc(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  // Latin and the common Han characters never change.
  const auto is_stable = [](char32_t c) { return c < 0x300 || (c >= 0x3400 && c < 0xA000); };
  const std::u32string characters = decode_utf8(text);
  if (std::ranges::all_of(characters, is_stable)) return std::string(text);
  check_accents(characters);
  utf8proc_uint8_t* composed = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &composed, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(composed, std::free);
  if (length < 0) throw InputError("the text is not UTF-8");
  return {composed, composed + length};
}

bool continues_character(char32_t c) {
  if (c >= 0x1160 && c < 0x1200) return true;  // The vowels and finals of Hangul.
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

}  // namespace modex
