#pragma once

#include "text/tokenizers/pipeline.h"

// Each does what Hugging Face's of the like name does, to the text and to its offsets.
namespace modex {

/// How a byte-level vocabulary spells a space.
constexpr char32_t kSpaceByte = U'\u0120';

/// Which texts get a word's mark before them: `kFirst` is only one that begins the original.
enum class Prepend : uint8_t { kAlways, kFirst, kNever };

PreTokenizer whitespace_split();
/// Also sets each punctuation mark apart.
PreTokenizer bert_pre_tokenizer();
/// GPT-2's: cuts by its pattern if `split`, and spells each byte as one character.
PreTokenizer byte_level(bool add_prefix_space, bool split);
/// SentencePiece's: writes `mark` for a space, and if `split` begins a word at each.
PreTokenizer metaspace(char32_t mark, Prepend prepend, bool split);

}  // namespace modex
