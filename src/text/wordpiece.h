#pragma once

#include "text/tokenizer.h"

namespace modex {

/// BERT's tokenizer, with the same ids as Hugging Face's.
std::unique_ptr<Tokenizer> make_wordpiece(const TokenizerSpec& spec);

}  // namespace modex
