#include "text/sentencepiece.h"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "text/support.h"
#include "text/unicode.h"

namespace modex {
namespace {

// fairseq puts <s>, <pad>, </s> and <unk> first, which moves every other piece up by one.
constexpr Tokenizer::SpecialIds kFairseqIds = {
    .first = 0, .last = 2, .unknown = 3, .separators = 2};

class SentencePiece final : public Tokenizer {
 public:
  explicit SentencePiece(const TokenizerSpec& spec) {
    sentencepiece::SetMinLogLevel(3);
    if (!processor_.LoadFromSerializedProto(spec.vocabulary).ok()) {
      throw InputError("{} is not a SentencePiece model", spec.vocabulary_file());
    }
  }

  std::vector<Token> split(std::string_view text) const override {
    if (!is_valid_utf8(text)) throw InputError("the text is not UTF-8");
    std::vector<int32_t> code_point_at(text.size() + 1, 0);
    for (size_t i = 0; i < text.size(); ++i) {
      const bool starts_one = (static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U;
      code_point_at[i + 1] = code_point_at[i] + (starts_one ? 1 : 0);
    }
    const auto encoded = processor_.EncodeAsImmutableProto(text);
    std::vector<Token> pieces;
    for (const auto& piece : encoded.pieces()) {
      const auto id = static_cast<int32_t>(piece.id());
      pieces.push_back({processor_.IsUnknown(id) ? kFairseqIds.unknown : id + 1,
                        {code_point_at[piece.begin()], code_point_at[piece.end()]}});
    }
    return pieces;
  }

  SpecialIds special_ids() const override { return kFairseqIds; }
  int32_t size() const override { return processor_.GetPieceSize() + 1; }

 private:
  sentencepiece::SentencePieceProcessor processor_;
};

using TokenSupport = std::unordered_map<std::u32string, Support>;

/// Of each token of several characters, wherever it occurs and not only where it is chosen. So the
/// parts from which a token is merged have at least its support.
TokenSupport find_support(const sentencepiece::SentencePieceProcessor& model,
                          const std::vector<std::string>& texts) {
  constexpr char32_t kWordStart = U'\u2581';
  TokenSupport support;
  size_t longest = 0;
  for (int id = 0; id < model.GetPieceSize(); ++id) {
    const std::u32string token = decode_utf8(model.IdToPiece(id));
    if (token.size() == 1 || model.IsControl(id) || model.IsUnknown(id)) continue;
    support[token] = {};
    longest = std::max(longest, token.size());
  }
  std::u32string part;
  for (const std::string& text : texts) {
    const std::string normal = model.Normalize(text);
    const size_t key = Support::key_of(normal);
    const std::u32string characters = decode_utf8(normal);
    for (size_t begin = 0; begin < characters.size(); ++begin) {
      part.assign(1, characters[begin]);
      for (const char32_t next : std::u32string_view(characters).substr(begin + 1, longest)) {
        if (next == kWordStart) break;
        if (const auto found = support.find(part += next); found != support.end())
          found->second.add(key);
      }
    }
  }
  return support;
}

// The trainer has no least count, and merges until every word is a token if there is room.
std::string without_rare_tokens(std::string_view proto, const std::vector<std::string>& texts) {
  sentencepiece::SentencePieceProcessor model;
  if (!model.LoadFromSerializedProto(proto).ok()) throw Error("the learned vocabulary is damaged");
  const TokenSupport support = find_support(model, texts);
  // The library cannot remove a token. They come first in the message, each as a tag, a length and
  // a body, and at 16 characters at most the length takes one byte.
  std::string kept;
  for (int id = 0; id < model.GetPieceSize(); ++id) {
    const std::string_view record = proto.substr(0, 2 + proto.at(1));
    const auto found = support.find(decode_utf8(model.IdToPiece(id)));
    if (found == support.end() || found->second.enough()) kept += record;
    proto.remove_prefix(record.size());
  }
  return kept.append(proto);
}

}  // namespace

std::unique_ptr<Tokenizer> make_sentencepiece(const TokenizerSpec& spec) {
  return std::make_unique<SentencePiece>(spec);
}

TokenizerSpec learn_vocabulary(const std::vector<std::string>& texts, int size) {
  constexpr int kSpareIds = 64;
  std::unordered_set<char32_t> alphabet;
  for (const std::string& text : texts) {
    for (const char32_t c : decode_utf8(text)) alphabet.insert(c);
  }
  size = std::max(size, static_cast<int>(alphabet.size()) + kSpareIds);

  TokenizerSpec spec;
  sentencepiece::SetMinLogLevel(3);
  const auto status =
      sentencepiece::SentencePieceTrainer::Train({{"model_type", "bpe"},
                                                  {"vocab_size", std::to_string(size)},
                                                  {"hard_vocab_limit", "false"},
                                                  {"character_coverage", "1.0"},
                                                  {"normalization_rule_name", "nmt_nfkc_cf"},
                                                  {"max_sentencepiece_length", "16"},
                                                  {"num_threads", "1"}},
                                                 texts, &spec.vocabulary);
  if (!status.ok()) throw InputError("cannot learn a vocabulary: {}", status.ToString());
  spec.vocabulary = without_rare_tokens(spec.vocabulary, texts);
  return spec;
}

}  // namespace modex
