#include "text/tokenizer.h"

#include "core/files.h"
#include "core/json.h"
#include "text/sentencepiece.h"
#include "text/tokenizers/tokenizer_json.h"
#include "text/wordpiece.h"

namespace modex {
namespace {

constexpr const char* kConfigFile = "tokenizer_config.json";

bool flag(const Json& config, const char* key, bool otherwise) {
  return config.contains(key) && !config[key].is_null() ? config[key].get<bool>() : otherwise;
}

TokenizerSpec with_options(TokenizerSpec spec, const Json& config) {
  spec.lower_case = flag(config, "do_lower_case", true);
  spec.strip_accents = flag(config, "strip_accents", spec.lower_case);
  spec.split_chinese = flag(config, "tokenize_chinese_chars", true);
  return spec;
}

}  // namespace

TokenizerSpec read_tokenizer(const fs::path& folder, TokenizerSpec::Kind kind) {
  TokenizerSpec spec{.kind = kind};
  spec.vocabulary = read_file(folder / spec.vocabulary_file());
  if (kind != TokenizerSpec::Kind::kWordPiece || !fs::exists(folder / kConfigFile)) return spec;
  return read_json(folder / kConfigFile,
                   [&](const Json& config) { return with_options(spec, config); });
}

TokenizerSpec read_tokenizer(const fs::path& folder) {
  using enum TokenizerSpec::Kind;
  for (const auto kind : {kSentencePiece, kWordPiece, kJson}) {
    if (fs::exists(folder / TokenizerSpec{.kind = kind}.vocabulary_file()))
      return read_tokenizer(folder, kind);
  }
  throw InputError("{} has no tokenizer", folder.string());
}

void write_tokenizer(const TokenizerSpec& spec, const fs::path& folder) {
  write_file(folder / spec.vocabulary_file(), spec.vocabulary);
  if (spec.kind == TokenizerSpec::Kind::kWordPiece) {
    write_json(folder / kConfigFile, {{"do_lower_case", spec.lower_case},
                                      {"strip_accents", spec.strip_accents},
                                      {"tokenize_chinese_chars", spec.split_chinese}});
  }
}

std::unique_ptr<Tokenizer> make_tokenizer(const TokenizerSpec& spec) {
  if (spec.kind == TokenizerSpec::Kind::kJson) return make_json_tokenizer(spec.vocabulary);
  return spec.kind == TokenizerSpec::Kind::kWordPiece ? make_wordpiece(spec)
                                                      : make_sentencepiece(spec);
}

}  // namespace modex
