#pragma once

#include <string_view>
#include <vector>

#include "text/utterance.h"

namespace modex {

/// The units that carry slot tags, as code point ranges. A word is a run of letters and digits.
/// Each punctuation mark, emoji, and character of a script without spaces is a word of its own.
std::vector<Range> split_words(std::u32string_view text);

/// Whether `c` is of a script without spaces, such as Chinese or Thai.
bool is_unspaced(char32_t c);

}  // namespace modex
