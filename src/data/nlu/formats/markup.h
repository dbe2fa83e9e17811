#pragma once

#include <string_view>

#include "data/nlu/annotation.h"

// Slots marked within a text that may also have brackets of its own. Broken markup is an
// InputError.
namespace modex {

struct MarkedText : Annotation {
  /// Some brackets were not markup, and are still in the text.
  bool plain_brackets = false;
  /// Rasa's markup said more than a slot can hold.
  bool dropped_value = false;
  bool dropped_role = false;
  bool dropped_entity = false;
};

constexpr std::string_view kPlainBracketsNote = "brackets that mark no slot were kept as text";

/// As in "wake me at [time : nine]".
MarkedText parse_inline_slots(std::string_view markup);
/// As in "wake me at [nine](time)", with (time:9), {"entity": "time"} or a list of such objects.
MarkedText parse_rasa_markup(std::string_view markup);

}  // namespace modex
