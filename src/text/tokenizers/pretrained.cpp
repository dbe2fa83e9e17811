#include "text/tokenizers/pretrained.h"

#include <algorithm>

#include "core/files.h"
#include "core/json.h"
#include "text/tokenizers/tokenizer_json.h"

namespace modex {
namespace {

using Kind = TokenizerSpec::Kind;

constexpr const char* kSettingsFile = "tokenizer_config.json";
constexpr const char* kAddedFile = "added_tokens.json";

std::string file_of(Kind kind) { return TokenizerSpec{.kind = kind}.vocabulary_file(); }

/// The files from which a class can be read, the best first. The small ones load faster.
std::vector<Kind> kinds_of(const std::string& tokenizer_class) {
  static const std::map<std::string, std::vector<Kind>> kClasses = {
      {"BertTokenizer", {Kind::kWordPiece, Kind::kJson}},
      {"DistilBertTokenizer", {Kind::kWordPiece, Kind::kJson}},
      {"ElectraTokenizer", {Kind::kWordPiece, Kind::kJson}},
      {"MPNetTokenizer", {Kind::kJson}},
      {"PreTrainedTokenizer", {Kind::kJson}},
      {"RobertaTokenizer", {Kind::kJson}},
      {"TokenizersBackend", {Kind::kJson}},
      {"XLMRobertaTokenizer", {Kind::kSentencePiece, Kind::kJson}}};
  // Then the files decide: some BERT models use XLM-R's vocabulary.
  if (tokenizer_class.empty()) return {Kind::kSentencePiece, Kind::kWordPiece, Kind::kJson};
  std::vector<std::string> names;
  for (const auto& [name, kinds] : kClasses) {
    if (tokenizer_class == name || tokenizer_class == name + "Fast") return kinds;
    names.push_back(name);
  }
  throw InputError("tokenizer_class is '{}', but the supported ones are {}", tokenizer_class,
                   listing(names));
}

std::string class_in(const Json& settings, const std::string& otherwise) {
  const Json name = settings.value("tokenizer_class", Json());
  return name.is_null() ? otherwise : name.get<std::string>();
}

/// Whether the settings ask for more than a bare vocabulary of this kind can say.
bool needs_whole_description(const Json& settings, Kind kind) {
  const auto renames = [&](const char* key, const char* usual) {
    const Json token = settings.value(key, Json(usual));
    return (token.is_object() ? token.at("content") : token) != usual;
  };
  const bool bert = kind == Kind::kWordPiece;
  return renames("cls_token", bert ? "[CLS]" : "<s>") ||
         renames("sep_token", bert ? "[SEP]" : "</s>") ||
         renames("unk_token", bert ? "[UNK]" : "<unk>") ||
         (!bert && settings.value("add_prefix_space", Json()) == false) ||
         std::ranges::any_of(settings.value("added_tokens_decoder", Json::object()),
                             [](const Json& token) { return !token.value("special", false); });
}

// Where the two files disagree, which of them transformers follows depends on its version.
void check_agreement(const Json& settings, const nlohmann::json& file) {
  const auto check = [&](const char* key, const char* stage, const char* type, const char* own) {
    if (!file.contains(stage) || !file[stage].is_object() || file[stage].value("type", "") != type)
      return;
    const Json asked = settings.value(key, Json());
    const nlohmann::json given = file[stage].value(own, nlohmann::json());
    if (asked.is_boolean() && given.is_boolean() && asked.get<bool>() != given.get<bool>()) {
      throw InputError("{} is {} in {}, but {} is {} in tokenizer.json; make them agree", key,
                       asked.dump(), kSettingsFile, own, given.dump());
    }
  };
  check("do_lower_case", "normalizer", "BertNormalizer", "lowercase");
  check("strip_accents", "normalizer", "BertNormalizer", "strip_accents");
  check("tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars");
  check("add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space");
}

TokenizerSpec choose_tokenizer(const fs::path& folder, const std::string& usual_class,
                               const FetchFile& fetch) {
  // A cache that has a vocabulary may not have noted what is absent, and must work with no network.
  const auto cached = [&](Kind kind) { return fs::exists(folder / file_of(kind)); };
  const auto optional_file = [&](const char* name, bool ask) {
    return (ask ? fetch(name) : fs::exists(folder / name)) ? read_json(folder / name)
                                                           : Json::object();
  };
  const Json settings = optional_file(kSettingsFile, !cached(Kind::kSentencePiece));
  std::vector<Kind> kinds =
      kinds_of(class_in(settings, class_in(read_json(folder / "config.json"), usual_class)));
  if (settings.contains("auto_map"))
    throw InputError("{} has an auto_map, which names code of its own", kSettingsFile);
  const bool adds_tokens = kinds.size() > 1 && !settings.contains("added_tokens_decoder") &&
                           !optional_file(kAddedFile, std::ranges::none_of(kinds, cached)).empty();
  const size_t left_out = std::erase_if(kinds, [&](Kind kind) {
    return kind != Kind::kJson && (adds_tokens || needs_whole_description(settings, kind));
  });
  std::ranges::stable_partition(kinds,
                                [&](Kind kind) { return kind != Kind::kJson && cached(kind); });

  std::vector<std::string> files;
  for (const Kind kind : kinds) {
    if (!fetch(files.emplace_back(file_of(kind)))) continue;
    TokenizerSpec spec = read_tokenizer(folder, kind);
    if (kind == Kind::kJson) {
      make_json_tokenizer(spec.vocabulary);
      check_agreement(settings, parse_tokenizer_json(spec.vocabulary));
    }
    return spec;
  }
  throw InputError("{} has no tokenizer: it needs one of {}{}", folder.string(), listing(files),
                   left_out > 0 ? ", since it adds or renames tokens" : "");
}

}  // namespace

TokenizerSpec read_pretrained_tokenizer(const fs::path& folder, const std::string& usual_class,
                                        const FetchFile& fetch) {
  try {
    return choose_tokenizer(folder, usual_class, fetch);
  } catch (const Json::exception& error) {
    throw InputError("{}: {}", (folder / kSettingsFile).string(), json_problem(error));
  }
}

}  // namespace modex
