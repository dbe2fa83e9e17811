#include "text/tokenizers/pipeline.h"

#include <algorithm>

#include "text/tokenizers/pre_tokenizers.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// Finds added tokens: the leftmost, and of those the longest.
class AddedTokens {
 public:
  explicit AddedTokens(TokenIds ids) : ids_(std::move(ids)) {
    for (const auto& [token, id] : ids_) {
      if (!token.empty()) longest_[token[0]] = std::max(longest_[token[0]], token.size());
    }
  }

  /// Calls `on_token(subword)` for each, and `on_rest(text)` for what lies between them.
  void cut(const AlignedText& whole, const auto& on_token, const auto& on_rest) const {
    size_t done = 0;
    for (size_t at = 0; !ids_.empty() && at < whole.text.size(); at = std::max(at + 1, done)) {
      const Subword found = longest_at(whole.text, at);
      if (found.end == 0) continue;
      if (done < at) on_rest(whole.part(done, at));
      on_token(whole, found);
      done = found.end;
    }
    if (done < whole.text.size()) on_rest(whole.part(done, whole.text.size()));
  }

 private:
  Subword longest_at(std::u32string_view text, size_t at) const {
    const auto most = longest_.find(text[at]);
    if (most == longest_.end()) return {};
    for (size_t length = std::min(most->second, text.size() - at); length > 0; --length) {
      if (const auto found = ids_.find(text.substr(at, length)); found != ids_.end())
        return {found->second, at, at + length};
    }
    return {};
  }

  TokenIds ids_;
  /// By first character.
  std::unordered_map<char32_t, size_t> longest_;
};

class PipelineTokenizer final : public Tokenizer {
 public:
  explicit PipelineTokenizer(Pipeline pipeline)
      : stages_(std::move(pipeline)),
        added_raw_(std::move(stages_.added_raw)),
        added_normalized_(std::move(stages_.added_normalized)) {}

  std::vector<Token> split(std::string_view text) const override {
    AlignedText whole{decode_utf8(text)};
    for (int32_t i = 0; i < std::ssize(whole.text); ++i) whole.origins.push_back({i, i + 1});
    std::vector<Token> tokens;
    const auto emit = [&](const AlignedText& of, Subword token) {
      tokens.push_back({token.id, range_of(of, token, tokens.empty())});
    };
    added_raw_.cut(whole, emit, [&](AlignedText rest) {
      for (const Normalizer& normalize : stages_.normalizers) rest = normalize(rest);
      added_normalized_.cut(rest, emit, [&](AlignedText plain) {
        for (const AlignedText& word : words_of(std::move(plain))) {
          for (const Subword token : stages_.model(word.text)) emit(word, token);
        }
      });
    });
    return tokens;
  }

  SpecialIds special_ids() const override { return stages_.special; }
  int32_t size() const override { return stages_.size; }

 private:
  std::vector<AlignedText> words_of(AlignedText text) const {
    std::vector<AlignedText> words;
    words.push_back(std::move(text));
    for (const PreTokenizer& cut : stages_.pre_tokenizers) {
      std::vector<AlignedText> smaller;
      for (const AlignedText& word : words) cut(word, smaller);
      words = std::move(smaller);
    }
    return words;
  }

  Range range_of(const AlignedText& word, Subword token, bool first) const {
    Range range = word.origin_of(token.begin, token.end);
    if (!stages_.trim_offsets) return range;
    const auto text = std::u32string_view(word.text).substr(token.begin, token.end - token.begin);
    const auto spaces = [](const auto& begin, const auto& end) {
      const auto blank = [](char32_t c) { return c == kSpaceByte || is_space(c); };
      return static_cast<int32_t>(std::find_if_not(begin, end, blank) - begin);
    };
    const int32_t leading = spaces(text.begin(), text.end());
    const bool added = stages_.adds_prefix_space && leading == 1 && (first || range.begin == 0);
    if (!added) range.begin = std::min(range.begin + leading, range.end);
    if (const int32_t trailing = spaces(text.rbegin(), text.rend()); trailing <= range.end)
      range.end = std::max(range.end - trailing, range.begin);
    return range;
  }

  Pipeline stages_;
  AddedTokens added_raw_;
  AddedTokens added_normalized_;
};

}  // namespace

std::unique_ptr<Tokenizer> make_pipeline(Pipeline pipeline) {
  return std::make_unique<PipelineTokenizer>(std::move(pipeline));
}

}  // namespace modex
