#pragma once

#include <optional>
#include <utility>

#include "text/tokenizers/pipeline.h"

// Hugging Face's three models, which cut a word into tokens.
namespace modex {

/// Longest match first. A word with any unknown part, or of more than `longest_word` characters, is
/// one unknown token.
SubwordModel wordpiece_model(TokenIds ids, int32_t unknown, std::u32string prefix = U"##",
                             size_t longest_word = 100);

struct BytePairs {
  TokenIds ids;
  /// The earlier are applied first.
  std::vector<std::pair<std::u32string, std::u32string>> merges;
  /// Without it, unknown characters are left out.
  std::optional<int32_t> unknown;
  bool fuse_unknown = false;
  /// Whether a word that is a token skips the merges.
  bool whole_words = false;
};
/// Throws an InputError if a merge's tokens are not in the vocabulary.
SubwordModel byte_pair_model(BytePairs pairs);

/// The cut with the highest sum of `scores`, which are by id.
SubwordModel unigram_model(TokenIds ids, std::vector<double> scores, int32_t unknown);

}  // namespace modex
