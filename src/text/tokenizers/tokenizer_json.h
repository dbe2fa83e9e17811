#pragma once

#include <nlohmann/json_fwd.hpp>

#include "text/tokenizer.h"

namespace modex {

/// The content of a tokenizer.json. Its keys are sorted, since an ordered object would search a
/// whole vocabulary for each new token.
nlohmann::json parse_tokenizer_json(std::string_view text);

/// Gives the same ids and offsets as Hugging Face's library. Throws an InputError that names any
/// stage or setting that is not implemented.
std::unique_ptr<Tokenizer> make_json_tokenizer(std::string_view text);

}  // namespace modex
