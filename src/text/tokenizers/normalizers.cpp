#include "text/tokenizers/normalizers.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "core/error.h"
#include "text/category.h"
#include "text/unicode.h"

namespace modex {
namespace {

// The ranges that Hugging Face's BertNormalizer sets apart.
constexpr auto kChinese = std::to_array<Range>({{0x3400, 0x4DC0},
                                                {0x4E00, 0xA000},
                                                {0xF900, 0xFB00},
                                                {0x20000, 0x2A6E0},
                                                {0x2A700, 0x2B820},
                                                {0x2B920, 0x2CEB0},
                                                {0x2F800, 0x2FA20}});

bool is_chinese(char32_t c) {
  return std::ranges::any_of(kChinese, [code = static_cast<int32_t>(c)](Range range) {
    return code >= range.begin && code < range.end;
  });
}

bool is_dropped(char32_t c) {
  if (c == U'\t' || c == U'\n' || c == U'\r') return false;
  return c == 0xFFFD || category(c) >= UTF8PROC_CATEGORY_CC;
}

std::u32string folded(char32_t c, BertNormalization options) {
  std::u32string result(1, options.clean_text && is_space(c) ? U' ' : c);
  if (options.strip_accents && result[0] >= 0x80) {
    std::array<utf8proc_int32_t, 8> parts{};  // A canonical decomposition has at most 4.
    const auto count = utf8proc_decompose_char(static_cast<int32_t>(c), parts.data(), parts.size(),
                                               UTF8PROC_DECOMPOSE, nullptr);
    result.assign(parts.begin(), parts.begin() + count);
    std::erase_if(result, [](char32_t part) { return category(part) == UTF8PROC_CATEGORY_MN; });
  }
  if (!options.lower_case) return result;
  if (result == U"\u0130") return U"i\u0307";  // The one letter whose lower case is two.
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

/// Each new character comes from the old one in its place, and any further ones from the last.
void add_in_place_of(AlignedText& to, std::u32string_view text, const AlignedText& from,
                     size_t begin, size_t end) {
  for (size_t i = 0; i < text.size(); ++i)
    to.add(text[i], from.origins[std::min(begin + i, end - 1)]);
}

/// A double-array trie as the darts-clone library lays it out, and then the strings that it gives.
class CharacterMap {
 public:
  explicit CharacterMap(std::string_view bytes) {
    uint32_t size = 0;
    bytes.copy(reinterpret_cast<char*>(&size), sizeof size);
    if (size < sizeof size || size % sizeof size != 0 || sizeof size + size > bytes.size())
      throw InputError("its precompiled_charsmap is damaged");
    units_.resize(size / sizeof size);
    std::memcpy(units_.data(), bytes.data() + sizeof size, size);
    strings_ = bytes.substr(sizeof size + size);
  }

  /// What replaces the shortest prefix that has a rule. Hugging Face gives it to all of `text`.
  std::optional<std::u32string> find(std::string_view text) const {
    size_t node = offset(unit(0));
    for (const unsigned char byte : text) {
      node ^= byte;
      const uint32_t found = unit(node);
      if (byte == 0 || (found & 0x800000FFU) != byte) break;
      node ^= offset(found);
      if ((found & 0x100U) == 0) continue;
      const size_t start = std::min<size_t>(unit(node) & 0x7FFFFFFFU, strings_.size());
      return decode_utf8(strings_.c_str() + start);
    }
    return std::nullopt;
  }

 private:
  uint32_t unit(size_t node) const { return node < units_.size() ? units_[node] : 0; }
  static size_t offset(size_t unit) { return (unit >> 10U) << ((unit & 0x200U) >> 6U); }

  std::vector<uint32_t> units_;
  std::string strings_;
};

size_t end_of_grapheme(std::u32string_view text, size_t begin) {
  utf8proc_int32_t state = 0;
  size_t end = begin + 1;
  while (end < text.size() &&
         !utf8proc_grapheme_break_stateful(static_cast<int32_t>(text[end - 1]),
                                           static_cast<int32_t>(text[end]), &state))
    ++end;
  return end;
}

}  // namespace

Normalizer bert_normalizer(BertNormalization options) {
  return [options](const AlignedText& from) {
    AlignedText to;
    for (size_t i = 0; i < from.text.size(); ++i) {
      if (options.clean_text && is_dropped(from.text[i])) continue;
      const bool apart = options.split_chinese && is_chinese(from.text[i]);
      if (apart) to.add(U' ', from.origins[i]);
      add_in_place_of(to, folded(from.text[i], options), from, i, i + 1);
      if (apart) to.add(U' ', from.origins[i]);
    }
    return to;
  };
}

Normalizer nfc_normalizer() {
  return [](const AlignedText& from) {
    AlignedText to;
    const std::u32string_view text = from.text;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
      for (++end; end < text.size() && continues_character(text[end]);) ++end;
      const std::string composed = to_nfc(encode_utf8(text.substr(begin, end - begin)));
      add_in_place_of(to, decode_utf8(composed), from, begin, end);
    }
    return to;
  };
}

Normalizer precompiled_normalizer(std::string_view map) {
  return [rules = CharacterMap(map)](const AlignedText& from) {
    constexpr size_t kLongestWhole = 5;  // In bytes. Longer graphemes go a character at a time.
    AlignedText to;
    const std::u32string_view text = from.text;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
      end = end_of_grapheme(text, begin);
      const std::string bytes = encode_utf8(text.substr(begin, end - begin));
      if (const auto whole = bytes.size() <= kLongestWhole ? rules.find(bytes) : std::nullopt) {
        add_in_place_of(to, *whole, from, begin, end);
        continue;
      }
      for (size_t i = begin; i < end; ++i) {
        const std::u32string one(1, text[i]);
        add_in_place_of(to, rules.find(encode_utf8(one)).value_or(one), from, i, i + 1);
      }
    }
    return to;
  };
}

Normalizer strip_normalizer(bool left, bool right) {
  return [=](const AlignedText& from) {
    size_t begin = 0;
    size_t end = from.text.size();
    while (left && begin < end && is_space(from.text[begin])) ++begin;
    while (right && begin < end && is_space(from.text[end - 1])) --end;
    return from.part(begin, end);
  };
}

Normalizer replace_normalizer(std::u32string pattern, bool repeats, std::u32string content) {
  return [pattern = std::move(pattern), repeats,
          content = std::move(content)](const AlignedText& from) {
    AlignedText to;
    const std::u32string_view text = from.text;
    for (size_t at = 0; at < text.size();) {
      const bool matches = text.substr(at).starts_with(pattern);
      size_t end = at + (matches ? pattern.size() : 1);
      while (matches && repeats && end < text.size() && text[end] == pattern.back()) ++end;
      add_in_place_of(to, matches ? content : text.substr(at, 1), from, end - 1, end);
      at = end;
    }
    return to;
  };
}

}  // namespace modex
