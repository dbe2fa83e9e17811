#include "text/tokenizers/tokenizer_json.h"

#include <openssl/evp.h>

#include <algorithm>

#include "core/json.h"
#include "text/tokenizers/normalizers.h"
#include "text/tokenizers/pre_tokenizers.h"
#include "text/tokenizers/subwords.h"
#include "text/unicode.h"

namespace modex {
namespace {

using Stage = nlohmann::json;

constexpr uint64_t kMostTokens = uint64_t{1} << 24;
constexpr size_t kMostStages = 8;
/// Bounds the time that a text takes, and how much a stage can lengthen it.
constexpr size_t kLongestToken = 1024;

bool is_set(const Stage& stage, const char* key) {
  return stage.contains(key) && !stage[key].is_null();
}

template <typename T>
T option(const Stage& stage, const char* key, const T& otherwise) {
  return is_set(stage, key) ? stage[key].get<T>() : otherwise;
}

void refuse_unless(const Stage& stage, const char* key, const Stage& supported) {
  if (is_set(stage, key) && stage[key] != supported)
    throw InputError("{} is {}, which is not supported", key, stage[key].dump());
}

[[noreturn]] void refuse_type(const char* what, const std::string& type, const char* supported) {
  throw InputError("its {} is '{}', but the supported ones are {}", what, type, supported);
}

std::u32string token_text(const std::string& text) {
  std::u32string token = decode_utf8(text);
  if (token.size() > kLongestToken)
    throw InputError("a token has more characters than the limit of {}", kLongestToken);
  return token;
}

int32_t token_id(const Stage& id) {
  if (!id.is_number_unsigned() || id.get<uint64_t>() >= kMostTokens)
    throw InputError("{} is not a token's id", id.dump());
  return id;
}

std::string from_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  bytes.resize(std::max(size, 0));
  return bytes;
}

Normalizer replacer_of(const Stage& stage) {
  const Stage& pattern = stage.at("pattern");
  std::u32string content = token_text(stage.at("content"));
  const bool of_spaces = pattern == Stage{{"Regex", " {2,}"}};
  std::u32string literal = of_spaces ? U"  " : token_text(pattern.value("String", ""));
  if (literal.empty() || content.size() > literal.size()) {
    throw InputError("its normalizer replaces {} with {}, which is not supported", pattern.dump(),
                     stage["content"].dump());
  }
  return replace_normalizer(std::move(literal), of_spaces, std::move(content));
}

Normalizer normalizer_of(const std::string& type, const Stage& stage) {
  if (type == "BertNormalizer") {
    const bool lower_case = option(stage, "lowercase", true);
    return bert_normalizer({option(stage, "clean_text", true),
                            option(stage, "handle_chinese_chars", true),
                            option(stage, "strip_accents", lower_case), lower_case});
  }
  if (type == "Lowercase") return bert_normalizer({false, false, false, true});
  if (type == "NFC") return nfc_normalizer();
  if (type == "Precompiled")
    return precompiled_normalizer(from_base64(stage.at("precompiled_charsmap")));
  if (type == "Replace") return replacer_of(stage);
  if (type == "Strip") return strip_normalizer(stage.at("strip_left"), stage.at("strip_right"));
  refuse_type("normalizer", type, "BertNormalizer, Lowercase, NFC, Precompiled, Replace and Strip");
}

PreTokenizer metaspace_of(const Stage& stage) {
  const std::u32string mark = token_text(stage.at("replacement"));
  if (mark.size() != 1) throw InputError("Metaspace's replacement is not one character");
  const auto scheme = option<std::string>(
      stage, "prepend_scheme", option(stage, "add_prefix_space", true) ? "always" : "never");
  Prepend prepend = Prepend::kAlways;
  if (scheme == "first") {
    prepend = Prepend::kFirst;
  } else if (scheme == "never") {
    prepend = Prepend::kNever;
  } else {
    refuse_unless(stage, "prepend_scheme", "always");
  }
  return metaspace(mark[0], prepend, option(stage, "split", true));
}

PreTokenizer pre_tokenizer_of(const std::string& type, const Stage& stage) {
  if (type == "BertPreTokenizer") return bert_pre_tokenizer();
  if (type == "ByteLevel")
    return byte_level(option(stage, "add_prefix_space", true), option(stage, "use_regex", true));
  if (type == "Metaspace") return metaspace_of(stage);
  if (type == "WhitespaceSplit") return whitespace_split();
  refuse_type("pre_tokenizer", type, "BertPreTokenizer, ByteLevel, Metaspace and WhitespaceSplit");
}

/// Calls `visit(type, stage)` for a stage, or for each of a Sequence's, which are under `key`.
void for_each_stage(const Stage& stage, const char* key, const auto& visit) {
  if (stage.is_null()) return;
  const std::string type = stage.at("type");
  if (type != "Sequence") return visit(type, stage);
  for (const Stage& inner : stage.at(key)) for_each_stage(inner, key, visit);
}

class PipelineReader {
 public:
  explicit PipelineReader(const Stage& file) {
    const auto stages = [&](const char* name, const char* key, const auto& visit) {
      size_t count = 0;
      for_each_stage(
          file.value(name, Stage()), key, [&](const std::string& type, const Stage& one) {
            if (++count > kMostStages)
              throw InputError("its {} has more stages than the limit of {}", name, kMostStages);
            visit(type, one);
          });
    };
    stages("normalizer", "normalizers", [&](const std::string& type, const Stage& stage) {
      pipeline_.normalizers.push_back(normalizer_of(type, stage));
    });
    stages("pre_tokenizer", "pretokenizers", [&](const std::string& type, const Stage& stage) {
      pipeline_.pre_tokenizers.push_back(pre_tokenizer_of(type, stage));
    });
    stages("post_processor", "processors",
           [&](const std::string& type, const Stage& stage) { read_processor(type, stage); });
    if (frames_ != 1)
      throw InputError("its post_processor must put one token before a text and one after it");
    for (const Stage& token : file.value("added_tokens", Stage::array())) read_added(token);
    read_model(file.at("model"));
  }

  Pipeline take() { return std::move(pipeline_); }

 private:
  int32_t counted(const Stage& number) {
    const int32_t id = token_id(number);
    pipeline_.size = std::max(pipeline_.size, id + 1);
    return id;
  }

  void frame_with(const Stage& first, const Stage& last, bool two_separators) {
    pipeline_.special = {
        .first = counted(first), .last = counted(last), .separators = two_separators ? 2 : 1};
    ++frames_;
  }

  void read_processor(const std::string& type, const Stage& stage) {
    if (type == "RobertaProcessing" || type == "ByteLevel") {
      pipeline_.trim_offsets = option(stage, "trim_offsets", true);
      pipeline_.adds_prefix_space = option(stage, "add_prefix_space", true);
    }
    if (type == "RobertaProcessing" || type == "BertProcessing") {
      frame_with(stage.at("cls").at(1), stage.at("sep").at(1), type == "RobertaProcessing");
    } else if (type == "TemplateProcessing") {
      read_template(stage);
    } else if (type != "ByteLevel") {
      refuse_type("post_processor", type,
                  "BertProcessing, ByteLevel, RobertaProcessing and TemplateProcessing");
    }
  }

  void read_template(const Stage& stage) {
    const Stage& single = stage.at("single");
    if (single.size() != 3 || !single.at(1).contains("Sequence")) return;
    std::vector<Stage> ids;
    for (const Stage& place : single) {
      for (const Stage& piece : place) refuse_unless(piece, "type_id", 0);
      if (!place.contains("SpecialToken")) continue;
      const std::string name = place["SpecialToken"].at("id");
      for (const Stage& id : stage.at("special_tokens").at(name).at("ids")) ids.push_back(id);
    }
    constexpr size_t kPairWithTwoSeparators = 6;
    if (ids.size() == 2)
      frame_with(ids[0], ids[1], stage.value("pair", Stage()).size() == kPairWithTwoSeparators);
  }

  void read_added(const Stage& token) {
    const int32_t id = counted(token.at("id"));
    AlignedText content{token_text(token.at("content"))};
    if (option(token, "special", false)) {
      special_[content.text] = id;
      return;
    }
    for (const char* key : {"lstrip", "rstrip", "single_word"}) refuse_unless(token, key, false);
    if (!option(token, "normalized", true)) {
      pipeline_.added_raw[content.text] = id;
      return;
    }
    content.origins.resize(content.text.size());
    for (const Normalizer& normalize : pipeline_.normalizers) content = normalize(content);
    pipeline_.added_normalized[content.text] = id;
  }

  void read_model(const Stage& model) {
    // Early files leave the type out.
    const char* guess = model.contains("merges") ? "BPE" : "WordPiece";
    const auto type =
        option<std::string>(model, "type", model.contains("unk_id") ? "Unigram" : guess);
    refuse_unless(model, "byte_fallback", false);
    if (type == "WordPiece") return read_wordpiece(model);
    if (type == "BPE") return read_byte_pairs(model);
    if (type == "Unigram") return read_unigram(model);
    refuse_type("model", type, "BPE, Unigram and WordPiece");
  }

  TokenIds vocabulary_of(const Stage& model) {
    TokenIds ids;
    for (const auto& [token, id] : model.at("vocab").get_ref<const Stage::object_t&>())
      ids[token_text(token)] = counted(id);
    return ids;
  }

  static int32_t unknown_of(const Stage& model, const TokenIds& ids) {
    const auto found = ids.find(token_text(model.at("unk_token")));
    if (found == ids.end()) throw InputError("its unk_token is not in its vocabulary");
    return found->second;
  }

  void read_wordpiece(const Stage& model) {
    TokenIds ids = vocabulary_of(model);
    const int32_t longest = token_id(model.at("max_input_chars_per_word"));
    if (std::cmp_greater(longest, kLongestToken))
      throw InputError("max_input_chars_per_word is past the limit of {}", kLongestToken);
    pipeline_.special.unknown = unknown_of(model, ids);
    pipeline_.model = wordpiece_model(std::move(ids), pipeline_.special.unknown,
                                      token_text(model.at("continuing_subword_prefix")), longest);
  }

  void read_byte_pairs(const Stage& model) {
    refuse_unless(model, "dropout", 0);
    refuse_unless(model, "continuing_subword_prefix", "");
    refuse_unless(model, "end_of_word_suffix", "");
    BytePairs pairs{.ids = vocabulary_of(model),
                    .fuse_unknown = option(model, "fuse_unk", false),
                    .whole_words = option(model, "ignore_merges", false)};
    if (is_set(model, "unk_token")) pairs.unknown = unknown_of(model, pairs.ids);
    for (const Stage& merge : model.at("merges")) {
      if (merge.is_array()) {
        pairs.merges.emplace_back(token_text(merge.at(0)), token_text(merge.at(1)));
        continue;
      }
      const std::u32string both = decode_utf8(merge.get<std::string>());
      const size_t space = both.find(U' ');
      if (space == std::u32string::npos) throw InputError("{} is not a merge", merge.dump());
      pairs.merges.emplace_back(both.substr(0, space), both.substr(space + 1));
    }
    pipeline_.special.unknown = pairs.unknown ? *pairs.unknown : stand_in_for_unknown();
    pipeline_.model = byte_pair_model(std::move(pairs));
  }

  // Bytes spell any text, but training still masks tokens with one.
  int32_t stand_in_for_unknown() const {
    for (const char32_t* name : {U"<unk>", U"[UNK]", U"<mask>", U"[MASK]"}) {
      if (const auto found = special_.find(name); found != special_.end()) return found->second;
    }
    throw InputError("it has no unk_token, and no special token <unk>, [UNK], <mask> or [MASK]");
  }

  void read_unigram(const Stage& model) {
    TokenIds ids;
    std::vector<double> scores;
    for (const Stage& entry : model.at("vocab")) {
      std::u32string token = token_text(entry.at(0));
      const int32_t id = counted(scores.size());
      scores.push_back(entry.at(1));
      if (!special_.contains(token)) ids[std::move(token)] = id;
    }
    pipeline_.special.unknown = is_set(model, "unk_id") ? token_id(model["unk_id"]) : INT32_MAX;
    if (pipeline_.special.unknown >= std::ssize(scores))
      throw InputError("its unk_id is not in its vocabulary");
    pipeline_.model = unigram_model(std::move(ids), std::move(scores), pipeline_.special.unknown);
  }

  Pipeline pipeline_;
  TokenIds special_;
  int frames_ = 0;
};

}  // namespace

nlohmann::json parse_tokenizer_json(std::string_view text) {
  constexpr size_t kDeepest = 64;
  try {
    check_json_shape(text, kDeepest);
    return nlohmann::json::parse(text);
  } catch (const Json::exception& error) {
    throw InputError("tokenizer.json is not valid JSON: {}", json_problem(error));
  }
}

std::unique_ptr<Tokenizer> make_json_tokenizer(std::string_view text) {
  const Stage file = parse_tokenizer_json(text);
  try {
    return make_pipeline(PipelineReader(file).take());
  } catch (const Json::exception& error) {
    throw InputError("tokenizer.json: {}", json_problem(error));
  } catch (const InputError& error) {
    throw InputError("tokenizer.json: {}", error.what());
  }
}

}  // namespace modex
