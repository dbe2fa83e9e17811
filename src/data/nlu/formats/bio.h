#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/nlu/annotation.h"
#include "data/text_reader.h"

// Tokens with a tag each, as in CoNLL and seq.out.
namespace modex {

/// O, or B-name or I-name. The E, S, L and U of related schemes count too.
bool is_bio_tag(std::string_view tag);
/// The parts between white space.
std::vector<std::string> spaced_tokens(std::string_view line);

/// Joins the tokens with spaces, unless their script has none.
Annotation join_tagged(std::span<const std::string> tokens, std::span<const std::string> tags,
                       TextReader& file, int64_t line);

}  // namespace modex
