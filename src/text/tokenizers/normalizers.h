#pragma once

#include "text/tokenizers/pipeline.h"

// Each does what Hugging Face's of the like name does, to the text and to its offsets.
namespace modex {

struct BertNormalization {
  bool clean_text = true;
  bool split_chinese = true;
  bool strip_accents = true;
  bool lower_case = true;
};

Normalizer bert_normalizer(BertNormalization options);
Normalizer nfc_normalizer();
/// SentencePiece's rules, from the bytes of its character map.
Normalizer precompiled_normalizer(std::string_view map);
Normalizer strip_normalizer(bool left, bool right);
/// Replaces `pattern`, which is not empty. With `repeats`, a match also takes any more of its last
/// character.
Normalizer replace_normalizer(std::u32string pattern, bool repeats, std::u32string content);

}  // namespace modex
