#include "data/nlu/annotation.h"

#include <algorithm>

#include "core/error.h"
#include "text/unicode.h"

namespace modex {
namespace {

// A name may hold a colon, so a spaced one wins.
size_t separator(std::u32string_view slot) {
  const size_t spaced = slot.find(U" : ");
  return spaced == std::u32string_view::npos ? slot.find(U':') : spaced + 1;
}

}  // namespace

Annotation parse_annotation(std::string_view markup) {
  constexpr size_t kNone = std::u32string_view::npos;
  const std::u32string characters = decode_utf8(markup);
  std::u32string_view rest = characters;
  std::u32string text;
  std::vector<Slot> slots;
  for (size_t open = 0; (open = rest.find_first_of(U"[]")) != kNone;) {
    const size_t close = rest.find_first_of(U"[]", open + 1);
    if (rest[open] != U'[' || close == kNone || rest[close] != U']') {
      throw InputError("the annotation's brackets do not pair up");
    }
    const std::u32string_view slot = rest.substr(open + 1, close - open - 1);
    const size_t colon = separator(slot);
    const std::u32string_view name = trim(slot.substr(0, colon));
    const std::u32string_view value = colon == kNone ? U"" : trim(slot.substr(colon + 1));
    if (name.empty() || value.empty()) {
      throw InputError("[{}] is not of the form [slot : value]", encode_utf8(slot));
    }
    text += rest.substr(0, open);
    const auto begin = static_cast<int32_t>(text.size());
    text += value;
    slots.push_back({encode_utf8(name), {begin, static_cast<int32_t>(text.size())}});
    rest.remove_prefix(close + 1);
  }
  text += rest;
  return {encode_utf8(text), std::move(slots)};
}

std::optional<std::vector<Slot>> align(const Annotation& annotation, std::string_view text) {
  const std::u32string from = decode_utf8(annotation.text);
  const std::u32string to = decode_utf8(text);
  std::vector<int32_t> position(from.size(), 0);
  auto next = to.begin();
  for (size_t i = 0; i < from.size(); ++i) {
    if (is_space(from[i])) continue;
    next = std::find_if_not(next, to.end(), is_space);
    if (next == to.end() || to_lower(*next) != to_lower(from[i])) return std::nullopt;
    position[i] = static_cast<int32_t>(next++ - to.begin());
  }
  if (!std::all_of(next, to.end(), is_space)) return std::nullopt;

  std::vector<Slot> slots = annotation.slots;
  for (Slot& slot : slots)
    slot.range = {position[slot.range.begin], position[slot.range.end - 1] + 1};
  return slots;
}

}  // namespace modex
