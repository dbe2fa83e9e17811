#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "text/tokenizer.h"

// The stages of a Hugging Face tokenizer: normalizers, pre-tokenizers that cut the text into words,
// and a model that cuts each word into tokens.
namespace modex {

/// Text whose every code point knows the part of the original that it came from.
struct AlignedText {
  std::u32string text;
  std::vector<Range> origins;

  void add(char32_t c, Range origin) {
    text += c;
    origins.push_back(origin);
  }
  AlignedText part(size_t begin, size_t end) const {
    return {text.substr(begin, end - begin), {origins.data() + begin, origins.data() + end}};
  }
  Range origin_of(size_t begin, size_t end) const {
    return {origins[begin].begin, origins[end - 1].end};
  }
};

/// A token, and the code points of its word that it stands for.
struct Subword {
  int32_t id = 0;
  size_t begin = 0;
  size_t end = 0;
};

using Normalizer = std::function<AlignedText(const AlignedText&)>;
/// Appends the words of a text that is not empty. None of them is empty.
using PreTokenizer = std::function<void(const AlignedText&, std::vector<AlignedText>& words)>;
using SubwordModel = std::function<std::vector<Subword>(std::u32string_view word)>;

struct TextHash : std::hash<std::u32string_view> {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
};
using TokenIds = std::unordered_map<std::u32string, int32_t, TextHash, std::equal_to<>>;

struct Pipeline {
  /// Tokens that are taken out whole, before and after the normalizers.
  TokenIds added_raw;
  TokenIds added_normalized;
  std::vector<Normalizer> normalizers;
  std::vector<PreTokenizer> pre_tokenizers;
  SubwordModel model;
  /// Whether a token's range leaves out the spaces at its ends, and whether a first token's leading
  /// space was never in the text.
  bool trim_offsets = false;
  bool adds_prefix_space = false;
  Tokenizer::SpecialIds special;
  int32_t size = 0;
};

std::unique_ptr<Tokenizer> make_pipeline(Pipeline pipeline);

}  // namespace modex
