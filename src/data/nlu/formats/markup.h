#pragma once

#include <string_view>

#include "core/json.h"
#include "data/nlu/annotation.h"
#include "text/entity_rules.h"

// Slots marked within a text that may also have brackets of its own. Broken markup is an
// InputError.
namespace modex {

struct MarkedText : Annotation {
  /// Some brackets were not markup, and are still in the text.
  bool plain_brackets = false;
  /// Rasa's markup put several entities on the same words.
  bool dropped_entity = false;
  EntityRules synonyms;
};

constexpr std::string_view kPlainBracketsNote = "brackets that mark no slot were kept as text";

/// As in "wake me at [time : nine]".
MarkedText parse_inline_slots(std::string_view markup);
/// As in "wake me at [nine](time)", with (time:9), {"entity": "time"} or a list of such objects.
MarkedText parse_rasa_markup(std::string_view markup);

/// The name of the slot for an entity with the `role` and `group` that a JSON object gives it.
std::string slot_name_in(const Json& object, const std::string& entity);
/// Adds that a slot's words stand for `value`, unless it is blank or those very words.
void add_synonym(const std::string& slot, const std::string& words, const std::string& value,
                 EntityRules& synonyms);

}  // namespace modex
