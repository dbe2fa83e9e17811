#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/utterance.h"

namespace modex {

/// Everything that defines a tokenizer, as a value that can be saved or sent to another rank.
struct TokenizerSpec {
  enum class Kind : uint8_t { kSentencePiece, kWordPiece, kJson };

  Kind kind = Kind::kSentencePiece;
  /// The content of the file named by `vocabulary_file()`.
  std::string vocabulary;
  // WordPiece only.
  bool lower_case = true;
  bool strip_accents = true;
  bool split_chinese = true;

  std::string vocabulary_file() const {
    if (kind == Kind::kJson) return "tokenizer.json";
    return kind == Kind::kWordPiece ? "vocab.txt" : "sentencepiece.bpe.model";
  }
  static auto fields(auto& self) {
    return std::tie(self.kind, self.vocabulary, self.lower_case, self.strip_accents,
                    self.split_chinese);
  }
};

/// Reads what `write_tokenizer` wrote.
TokenizerSpec read_tokenizer(const std::filesystem::path& folder);
/// Reads one kind's files from a folder in the Hugging Face layout.
TokenizerSpec read_tokenizer(const std::filesystem::path& folder, TokenizerSpec::Kind kind);
void write_tokenizer(const TokenizerSpec& spec, const std::filesystem::path& folder);

struct Token {
  int32_t id = 0;
  /// The code points of the original text that the piece stands for.
  Range range;
};

/// Safe to use from several threads. Text that looks like a special token stays text.
class Tokenizer {
 public:
  struct SpecialIds {
    int32_t first = 0;
    int32_t last = 0;
    int32_t unknown = 0;
    /// How often `last` stands between the sentences of a pair: once for BERT, twice for RoBERTa.
    int32_t separators = 1;
  };

  virtual ~Tokenizer() = default;
  /// The pieces of `text`, without the two that frame it.
  virtual std::vector<Token> split(std::string_view text) const = 0;
  virtual SpecialIds special_ids() const = 0;
  /// One more than the highest id.
  virtual int32_t size() const = 0;
};

std::unique_ptr<Tokenizer> make_tokenizer(const TokenizerSpec& spec);

}  // namespace modex
