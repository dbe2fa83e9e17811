#pragma once

#include <string>
#include <string_view>

#include "text/utterance.h"

namespace modex {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_valid_utf8(std::string_view text);
/// Throws an InputError if `text` is not UTF-8.
std::u32string decode_utf8(std::string_view text);
std::string encode_utf8(std::u32string_view text);
/// The part of `text` in a range of code points.
std::string slice(std::string_view text, Range range);

/// Unicode's White_Space property.
bool is_space(char32_t c);
char32_t to_lower(char32_t c);
/// For keywords and header names. Other bytes stay as they are.
std::string ascii_lower(std::string_view text);
std::u32string_view trim(std::u32string_view text);

bool is_ascii(std::string_view text);
/// Throws an InputError if a character has more accents than `to_nfc` takes.
void check_accents(std::u32string_view text);
/// Unicode's composed form. Throws an InputError if `text` is not UTF-8.
std::string to_nfc(std::string_view text);
/// Whether `c` may compose with what precedes it, as an accent does.
bool continues_character(char32_t c);

}  // namespace modex
