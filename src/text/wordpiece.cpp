#include "text/wordpiece.h"

#include <sstream>

#include "core/error.h"
#include "text/tokenizers/normalizers.h"
#include "text/tokenizers/pre_tokenizers.h"
#include "text/tokenizers/subwords.h"
#include "text/unicode.h"

namespace modex {

std::unique_ptr<Tokenizer> make_wordpiece(const TokenizerSpec& spec) {
  if (!is_valid_utf8(spec.vocabulary)) throw InputError("vocab.txt is not UTF-8");
  Pipeline pipeline{.normalizers = {bert_normalizer({.split_chinese = spec.split_chinese,
                                                     .strip_accents = spec.strip_accents,
                                                     .lower_case = spec.lower_case})},
                    .pre_tokenizers = {bert_pre_tokenizer()}};
  TokenIds ids;
  std::istringstream lines(spec.vocabulary);
  for (std::string line; std::getline(lines, line); ++pipeline.size) {
    if (line.ends_with('\r')) line.pop_back();
    ids[decode_utf8(line)] = pipeline.size;
  }
  const auto required = [&](const std::u32string& token) {
    const auto found = ids.find(token);
    if (found == ids.end()) throw InputError("vocab.txt lacks {}", encode_utf8(token));
    return found->second;
  };
  pipeline.special = {required(U"[CLS]"), required(U"[SEP]"), required(U"[UNK]")};
  pipeline.model = wordpiece_model(std::move(ids), pipeline.special.unknown);
  return make_pipeline(std::move(pipeline));
}

}  // namespace modex
