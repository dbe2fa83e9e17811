#include "data/nlu/formats/bio.h"

#include <algorithm>

#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

bool needs_no_space(char32_t c) {
  constexpr char32_t kThai = 0x0E00;
  return c >= kThai && split_words(std::u32string(2, c)).size() == 2;
}

}  // namespace

bool is_bio_tag(std::string_view tag) {
  return tag == "O" || (tag.size() > 2 && (tag[1] == '-' || tag[1] == '_') &&
                        std::string_view("BIESLU").find(tag[0]) != std::string_view::npos);
}

std::vector<std::string> spaced_tokens(std::string_view line) {
  const std::u32string text = decode_utf8(line);
  std::vector<std::string> tokens;
  for (auto end = text.begin();;) {
    const auto begin = std::find_if_not(end, text.end(), is_space);
    if (begin == text.end()) return tokens;
    end = std::find_if(begin, text.end(), is_space);
    tokens.push_back(encode_utf8({begin, end}));
  }
}

Annotation join_tagged(std::span<const std::string> tokens, std::span<const std::string> tags,
                       TextReader& file, int64_t line) {
  if (tokens.size() != tags.size()) {
    throw InputError("there are {} for {}", count_of(std::ssize(tags), "tag"),
                     count_of(std::ssize(tokens), "token"));
  }
  std::u32string text;
  std::vector<Slot> slots;
  bool in_slot = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& tag = tags[i];
    if (!is_bio_tag(tag))
      throw InputError("the tag '{}' is not O, B-name or I-name", excerpt_of(tag));
    const std::u32string characters = decode_utf8(to_nfc(tokens[i]));
    const std::u32string_view token = trim(characters);
    if (token.empty()) throw InputError("the tag '{}' has no token", excerpt_of(tag));
    if (!text.empty() && !(needs_no_space(text.back()) && needs_no_space(token[0]))) text += U' ';
    const auto begin = static_cast<int32_t>(text.size());
    text += token;
    const auto end = static_cast<int32_t>(text.size());
    const bool continues = tag[0] == 'I' || tag[0] == 'E' || tag[0] == 'L';
    if (continues && in_slot && slots.back().name == tag.substr(2)) {
      slots.back().range.end = end;
    } else if (tag != "O") {
      if (continues) file.tally("an I- tag that follows no B- of its name starts a slot", line);
      slots.push_back({tag.substr(2), {begin, end}});
    }
    in_slot = tag[0] == 'B' || tag[0] == 'I';
  }
  return {encode_utf8(text), std::move(slots)};
}

}  // namespace modex
