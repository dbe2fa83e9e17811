#include "data/nlu/formats/markup.h"

#include <algorithm>

#include "core/error.h"
#include "data/import_log.h"
#include "data/json_row.h"
#include "data/nlu/source_row.h"
#include "text/slot_label.h"
#include "text/unicode.h"

namespace modex {
namespace {

using View = std::u32string_view;
constexpr size_t kNone = View::npos;

std::string shown(View text) { return excerpt_of(encode_utf8(text.substr(0, 100)), 60); }

// Such marks are left by one kind of markup within another, or by another keyboard layout.
std::string checked_slot_name(View name) {
  if (name.find_first_of(U"\"“”{}[]()（）：=") != kNone || name.find_first_of(U"'‘`") == 0) {
    throw InputError(
        "{} is no slot's name; write the bare name, without quotes or brackets, and a plain ':' "
        "before a value",
        shown(name));
  }
  return encode_utf8(name);
}

class MarkedTextBuilder {
 public:
  void add_plain(View part) {
    result.plain_brackets |= part.find_first_of(U"[]") != kNone;
    text_ += part;
  }
  void add_slot(std::string name, View value) {
    const auto begin = static_cast<int32_t>(text_.size());
    text_ += value;
    result.slots.push_back({std::move(name), {begin, static_cast<int32_t>(text_.size())}});
  }
  MarkedText finish(View rest) {
    add_plain(rest);
    result.text = encode_utf8(text_);
    return std::move(result);
  }

  MarkedText result;

 private:
  std::u32string text_;
};

// Without spaces around it, a colon may be that of a time, an address or a remark.
size_t slot_colon(View inside) {
  if (const size_t spaced = inside.find(U" : "); spaced != kNone) return spaced + 1;
  const size_t colon = inside.find(U':');
  if (colon == kNone) return kNone;
  const View name = trim(inside.substr(0, colon));
  if (name.empty() || (name[0] >= U'0' && name[0] <= U'9') || name[0] == U'"') return kNone;
  return std::ranges::any_of(name, is_space) || inside.substr(colon).starts_with(U"://") ? kNone
                                                                                         : colon;
}

// Where the JSON value at the start of `text` ends.
size_t json_end(View text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char32_t c = text[i];
    if (c == U'"') quoted = !quoted;
    if (quoted) {
      if (c == U'\\') ++i;
    } else if (c == U'{' || c == U'[') {
      ++depth;
    } else if ((c == U'}' || c == U']') && --depth == 0) {
      return i + 1;
    }
  }
  return text.size();
}

/// A field that may be absent, and that may be a number, as groups and values often are.
std::string optional_name_in(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  if (found->is_structured()) throw InputError("an entity's '{}' must be a string", key);
  return found->is_string() ? found->get<std::string>() : found->dump();
}

struct RasaLabel {
  std::string slot;
  std::string value;
};

RasaLabel label_in_json(View text, MarkedText& marked) {
  Json entities = parse_json_value(encode_utf8(text));
  if (!entities.is_array()) entities = Json::array({entities});
  RasaLabel first;
  for (const Json& entity : entities) {
    if (!entity.is_object() || !entity.contains("entity") || !entity["entity"].is_string())
      throw InputError(R"({} is not JSON of the form {{"entity": "name"}})", shown(text));
    const std::string slot = slot_name_in(entity, entity["entity"]);
    if (first.slot.empty()) first = {slot, optional_name_in(entity, "value")};
    marked.dropped_entity |= slot != first.slot;
  }
  return first;
}

bool starts_rasa_label(View text) {
  if (text.starts_with(U'[')) return trim(text.substr(1)).starts_with(U'{');
  return text.starts_with(U'(') || text.starts_with(U'{');
}

// Takes what follows the closing bracket.
RasaLabel take_rasa_label(View& rest, MarkedText& marked) {
  if (!rest.starts_with(U'(')) {
    const View json = rest.substr(0, json_end(rest));
    rest.remove_prefix(json.size());
    return label_in_json(json, marked);
  }
  const size_t close = rest.find(U')');
  const View label = rest.substr(1, close - 1);
  if (close == kNone || label.find(U"](") != kNone)
    throw InputError("the parenthesis of {} is not closed", shown(rest));
  rest.remove_prefix(close + 1);
  const View name = label.substr(0, label.find(U':'));
  if (label.substr(name.size()).starts_with(U"://"))
    throw InputError("({}) is a link, but Rasa's markup would make a slot of it", shown(label));
  return {checked_slot_name(trim(name)),
          encode_utf8(label.substr(std::min(name.size() + 1, label.size())))};
}

}  // namespace

MarkedText parse_inline_slots(std::string_view markup) {
  if (markup.find_first_of("[]") == std::string_view::npos) return {{std::string(markup), {}}};
  const std::u32string characters = decode_utf8(markup);
  View rest = characters;
  MarkedTextBuilder built;
  for (size_t open = 0; (open = rest.find_first_of(U"[]")) != kNone;) {
    const size_t close = rest.find_first_of(U"[]", open + 1);
    const bool opens = rest[open] == U'[';
    const bool paired = opens && close != kNone && rest[close] == U']';
    const View inside = opens ? rest.substr(open + 1, close - open - 1) : rest.substr(0, open);
    const size_t colon = opens ? slot_colon(inside) : inside.find(U" : ");
    if (colon == kNone) {
      if (paired && starts_rasa_label(rest.substr(close + 1))) {
        throw InputError("{} looks like Rasa's markup; write [slot : value] here",
                         shown(rest.substr(open)));
      }
      const size_t end = (paired ? close : open) + 1;
      built.add_plain(rest.substr(0, end));
      rest.remove_prefix(end);
      continue;
    }
    if (!paired) throw InputError("the brackets around '{}' do not pair up", shown(inside));
    const View name = trim(inside.substr(0, colon));
    const View value = trim(inside.substr(colon + 1));
    if (name.empty() || value.empty())
      throw InputError("[{}] is not of the form [slot : value]", shown(inside));
    built.add_plain(rest.substr(0, open));
    built.add_slot(checked_slot_name(name), value);
    rest.remove_prefix(close + 1);
  }
  return built.finish(rest);
}

MarkedText parse_rasa_markup(std::string_view markup) {
  const std::u32string characters = decode_utf8(markup);
  View rest = characters;
  MarkedTextBuilder built;
  for (size_t close = 0; (close = rest.find(U']')) != kNone;) {
    const View with_bracket = rest.substr(0, close + 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with(U'（'))
      throw InputError("{} has full-width parentheses; Rasa's markup needs ( and )", shown(rest));
    if (!starts_rasa_label(rest)) {
      built.add_plain(with_bracket);
      continue;
    }
    const View before = with_bracket.substr(0, close);
    const size_t open = before.rfind(U'[');
    if (open == kNone) throw InputError("the bracket after '{}' was not opened", shown(before));
    const View value = before.substr(open + 1);
    const View word = trim(value);
    RasaLabel label = take_rasa_label(rest, built.result);
    if (label.slot.empty() || word.empty())
      throw InputError("the markup of [{}] lacks its text or its entity", shown(value));
    const size_t leading = word.data() - value.data();
    built.add_plain(before.substr(0, open));
    built.add_plain(value.substr(0, leading));
    add_synonym(label.slot, encode_utf8(word), label.value, built.result.synonyms);
    built.add_slot(std::move(label.slot), word);
    built.add_plain(value.substr(leading + word.size()));
  }
  if (const size_t open = rest.rfind(U'[');
      open != kNone && rest.find_first_of(U"({", open) != kNone)
    throw InputError("the bracket of {} is not closed", shown(rest.substr(open)));
  return built.finish(rest);
}

std::string slot_name_in(const Json& object, const std::string& entity) {
  return SlotLabel{tidy_label(entity), tidy_label(optional_name_in(object, "role")),
                   tidy_label(optional_name_in(object, "group"))}
      .name();
}

void add_synonym(const std::string& slot, const std::string& words, const std::string& value,
                 EntityRules& synonyms) {
  const std::string tidy = tidy_text(value);
  if (tidy.empty() || tidy == tidy_text(words)) return;
  synonyms.push_back({RuleKind::kSynonym, SlotLabel::parse(slot).entity, tidy, {words}});
}

}  // namespace modex
