#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/utterance.h"

namespace modex {

struct Annotation {
  /// The text without its markup.
  std::string text;
  std::vector<Slot> slots;
};

/// Reads inline slots, as in "wake me at [time : nine]". Throws an InputError for broken markup.
Annotation parse_annotation(std::string_view markup);

/// The annotation's slots as ranges of `text`, if the two differ only in spacing and case.
std::optional<std::vector<Slot>> align(const Annotation& annotation, std::string_view text);

}  // namespace modex
