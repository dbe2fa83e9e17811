#include "infer/export/hub_tokenizer.h"

#include <google/protobuf/unknown_field_set.h>
#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <array>
#include <sstream>

#include "core/files.h"
#include "core/json.h"
#include "text/tokenizers/tokenizer_json.h"
#include "text/unicode.h"

namespace modex {
namespace {

// It sorts its keys, where an ordered one would search a whole vocabulary for each new piece.
using LargeJson = nlohmann::json;

constexpr auto kSpecial = std::to_array({"<s>", "<pad>", "</s>", "<unk>"});
constexpr const char* kWordStart = "\u2581";
constexpr float kNeverChosen = -1000;  // A score by which "</s>" in a text stays text.

/// A protobuf message that SentencePiece has accepted. Its own classes are private.
class ProtoMessage {
 public:
  explicit ProtoMessage(std::string_view bytes) {
    if (!fields_.ParseFromString(bytes)) throw InputError("the tokenizer is damaged");
  }
  std::string part(int number) const {
    const Field* field = find(number, Field::TYPE_LENGTH_DELIMITED);
    return field == nullptr ? "" : std::string(field->length_delimited());
  }
  uint64_t number(int number, uint64_t otherwise) const {
    const Field* field = find(number, Field::TYPE_VARINT);
    return field == nullptr ? otherwise : field->varint();
  }

 private:
  using Field = google::protobuf::UnknownField;

  const Field* find(int number, Field::Type type) const {
    for (int i = fields_.field_count() - 1; i >= 0; --i) {
      const Field& field = fields_.field(i);
      if (field.number() == number && field.type() == type) return &field;
    }
    return nullptr;
  }

  google::protobuf::UnknownFieldSet fields_;
};

// Field numbers in sentencepiece_model.proto.
constexpr int kTrainerField = 2;
constexpr int kNormalizerField = 3;
constexpr int kModelTypeField = 3;
constexpr int kCharacterMapField = 2;
constexpr uint64_t kUnigram = 1;
constexpr uint64_t kBytePairs = 2;

std::string base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

/// Each piece with its score, in fairseq's order.
std::vector<std::pair<std::string, float>> pieces_of(const std::string& model) {
  sentencepiece::SentencePieceProcessor processor;
  if (!processor.LoadFromSerializedProto(model).ok())
    throw InputError("the tokenizer is not a SentencePiece model");
  std::vector<std::pair<std::string, float>> pieces;
  pieces.reserve(processor.GetPieceSize() + 1);
  for (const char* special : kSpecial) pieces.emplace_back(special, kNeverChosen);
  for (int id = kSpecial.size() - 1; id < processor.GetPieceSize(); ++id)
    pieces.emplace_back(processor.IdToPiece(id), processor.GetScore(id));
  return pieces;
}

// SentencePiece joins any two neighbours that make a piece, the earliest such piece first.
LargeJson byte_pair_model(const std::vector<std::pair<std::string, float>>& pieces) {
  LargeJson ids;
  for (size_t id = 0; id < pieces.size(); ++id) ids[pieces[id].first] = id;
  LargeJson merges = LargeJson::array();
  for (size_t id = kSpecial.size(); id < pieces.size(); ++id) {
    const std::u32string piece = decode_utf8(pieces[id].first);
    for (size_t cut = 1; cut < piece.size(); ++cut) {
      const std::string left = encode_utf8(piece.substr(0, cut));
      const std::string right = encode_utf8(piece.substr(cut));
      if (ids.contains(left) && ids.contains(right))
        merges.push_back(LargeJson::array({left, right}));
    }
  }
  return {{"type", "BPE"},
          {"unk_token", "<unk>"},
          {"fuse_unk", true},
          {"vocab", ids},
          {"merges", merges}};
}

LargeJson sentencepiece_to_json(const std::string& model) {
  const std::vector<std::pair<std::string, float>> pieces = pieces_of(model);
  const ProtoMessage message(model);
  const uint64_t type = ProtoMessage(message.part(kTrainerField)).number(kModelTypeField, kUnigram);
  if (type != kUnigram && type != kBytePairs)
    throw InputError("only unigram and BPE vocabularies can be exported");

  LargeJson json = LargeJson::parse(R"({"version": "1.0", "added_tokens": [],
      "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2],
                         "trim_offsets": false, "add_prefix_space": true}})");
  const std::string map = ProtoMessage(message.part(kNormalizerField)).part(kCharacterMapField);
  if (!map.empty())
    json["normalizer"] = {{"type", "Precompiled"}, {"precompiled_charsmap", base64(map)}};
  json["decoder"] = {
      {"type", "Metaspace"}, {"replacement", kWordStart}, {"prepend_scheme", "always"}};
  const LargeJson by_spaces = {{"type", "WhitespaceSplit"}};
  json["pre_tokenizer"] = {{"type", "Sequence"},
                           {"pretokenizers", LargeJson::array({by_spaces, json["decoder"]})}};
  if (type == kBytePairs) {
    json["model"] = byte_pair_model(pieces);
  } else {
    json["model"] = {{"type", "Unigram"}, {"unk_id", 3}};
    for (const auto& [piece, score] : pieces)
      json["model"]["vocab"].push_back(LargeJson::array({piece, score}));
  }
  return json;
}

LargeJson wordpiece_to_json(const TokenizerSpec& spec) {
  LargeJson json = LargeJson::parse(R"({"version": "1.0", "added_tokens": [],
      "pre_tokenizer": {"type": "BertPreTokenizer"},
      "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100}})");
  json["normalizer"] = {{"type", "BertNormalizer"},
                        {"clean_text", true},
                        {"handle_chinese_chars", spec.split_chinese},
                        {"strip_accents", spec.strip_accents},
                        {"lowercase", spec.lower_case}};
  LargeJson& ids = json["model"]["vocab"];
  std::istringstream lines(spec.vocabulary);
  int id = 0;
  for (std::string line; std::getline(lines, line);)
    ids[line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))] = id++;
  json["post_processor"] = {{"type", "BertProcessing"},
                            {"cls", LargeJson::array({"[CLS]", ids.at("[CLS]")})},
                            {"sep", LargeJson::array({"[SEP]", ids.at("[SEP]")})}};
  return json;
}

/// Sets what modex ignores in a tokenizer.json to how it behaves, and names its special tokens.
LargeJson adapted_json(const TokenizerSpec& spec, Json& config) {
  LargeJson file = parse_tokenizer_json(spec.vocabulary);
  file["truncation"] = file["padding"] = nullptr;
  const Tokenizer::SpecialIds ids = make_tokenizer(spec)->special_ids();
  LargeJson& vocabulary = file["model"]["vocab"];
  for (const LargeJson& token : file.value("added_tokens", LargeJson::array())) {
    if (!token.value("special", false)) continue;
    const int32_t id = token["id"];
    const std::string text = token["content"];
    if (id == ids.first) config["cls_token"] = text;
    if (id == ids.last) config["sep_token"] = text;
    if (id == ids.unknown) config["unk_token"] = text;
    if (text == "<pad>" || text == "[PAD]") config["pad_token"] = text;
    if (vocabulary.is_array() && id < std::ssize(vocabulary)) vocabulary[id][1] = kNeverChosen;
  }
  return file;
}

}  // namespace

void write_hub_tokenizer(const TokenizerSpec& spec, int64_t longest_sequence,
                         const fs::path& folder) {
  write_tokenizer(spec, folder);
  const fs::path config_file = folder / "tokenizer_config.json";
  // A named class would rebuild the tokenizer in its own way.
  Json config = {{"tokenizer_class", "PreTrainedTokenizerFast"},
                 {"model_input_names", Json::array({"input_ids", "attention_mask"})},
                 {"model_max_length", longest_sequence},
                 {"split_special_tokens", true}};
  if (spec.kind == TokenizerSpec::Kind::kWordPiece) {
    config.update(read_json(config_file));
    config["tokenizer_class"] = "BertTokenizer";
  } else if (spec.kind == TokenizerSpec::Kind::kJson) {
    write_file(folder / "tokenizer.json", adapted_json(spec, config).dump());
  } else {
    config.update({{"cls_token", kSpecial[0]},
                   {"pad_token", kSpecial[1]},
                   {"sep_token", kSpecial[2]},
                   {"unk_token", kSpecial[3]}});
    write_file(folder / "tokenizer.json", sentencepiece_to_json(spec.vocabulary).dump());
  }
  write_json(config_file, config);
}

void write_tokenizer_json(const TokenizerSpec& spec, const fs::path& file) {
  Json unused;
  if (spec.kind == TokenizerSpec::Kind::kWordPiece)
    return write_file(file, wordpiece_to_json(spec).dump());
  if (spec.kind == TokenizerSpec::Kind::kJson)
    return write_file(file, adapted_json(spec, unused).dump());
  write_file(file, sentencepiece_to_json(spec.vocabulary).dump());
}

}  // namespace modex
