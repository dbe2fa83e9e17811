#pragma once

#include "text/tokenizer.h"

namespace modex {

/// XLM-R's tokenizer: SentencePiece, with ids numbered as fairseq did.
std::unique_ptr<Tokenizer> make_sentencepiece(const TokenizerSpec& spec);

/// Learns a case-folding vocabulary of about `size` pieces: fewer if the texts are too few, more
/// if their alphabet alone is larger. Only single characters and pieces that have enough Support
/// are kept. The same texts always give the same vocabulary.
TokenizerSpec learn_vocabulary(const std::vector<std::string>& texts, int size);

}  // namespace modex
