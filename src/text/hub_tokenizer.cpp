#include "text/hub_tokenizer.h"

#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <array>
#include <map>

#include "core/files.h"
#include "core/json.h"
#include "text/unicode.h"

namespace modex {
namespace {

// It sorts its keys, where an ordered one would search a whole vocabulary for each new piece.
using LargeJson = nlohmann::json;

constexpr auto kSpecial = std::to_array({"<s>", "<pad>", "</s>", "<unk>"});
constexpr const char* kWordStart = "\u2581";

/// The fields of a protobuf message that SentencePiece has accepted. Its own classes are private.
class ProtoMessage {
 public:
  explicit ProtoMessage(std::string_view bytes) {
    while (!bytes.empty()) {
      const uint64_t key = take_number(bytes);
      const uint64_t type = key & 7U;
      if (type == 0) {
        numbers_[key >> 3U] = take_number(bytes);
        continue;
      }
      const uint64_t size = type == 2 ? take_number(bytes) : type == 1 ? 8 : 4;
      const std::string_view value = bytes.substr(0, size);
      parts_[key >> 3U] = value;
      bytes.remove_prefix(value.size());
    }
  }
  std::string_view part(uint64_t field) const {
    return parts_.contains(field) ? parts_.at(field) : "";
  }
  uint64_t number(uint64_t field, uint64_t otherwise) const {
    return numbers_.contains(field) ? numbers_.at(field) : otherwise;
  }

 private:
  static uint64_t take_number(std::string_view& bytes) {
    uint64_t number = 0;
    for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes.front());
      bytes.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return number;
  }

  std::map<uint64_t, uint64_t> numbers_;
  std::map<uint64_t, std::string_view> parts_;
};

// Field numbers in sentencepiece_model.proto.
constexpr uint64_t kTrainerField = 2;
constexpr uint64_t kNormalizerField = 3;
constexpr uint64_t kModelTypeField = 3;
constexpr uint64_t kCharacterMapField = 2;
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
  constexpr float kNeverChosen = -1000;  // So that "</s>" in a text stays text.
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
  const std::string_view map =
      ProtoMessage(message.part(kNormalizerField)).part(kCharacterMapField);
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

}  // namespace

void write_hub_tokenizer(const TokenizerSpec& spec, int64_t longest_sequence,
                         const fs::path& folder) {
  write_tokenizer(spec, folder);
  const fs::path config_file = folder / "tokenizer_config.json";
  Json config = {{"model_max_length", longest_sequence}, {"split_special_tokens", true}};
  if (spec.kind == TokenizerSpec::Kind::kWordPiece) {
    config.update(read_json(config_file));
    config["tokenizer_class"] = "BertTokenizer";
  } else {
    // A named class would rebuild the tokenizer in its own way.
    config.update({{"tokenizer_class", "PreTrainedTokenizerFast"},
                   {"model_input_names", Json::array({"input_ids", "attention_mask"})},
                   {"cls_token", kSpecial[0]},
                   {"pad_token", kSpecial[1]},
                   {"sep_token", kSpecial[2]},
                   {"unk_token", kSpecial[3]}});
    write_file(folder / "tokenizer.json", sentencepiece_to_json(spec.vocabulary).dump());
  }
  write_json(config_file, config);
}

}  // namespace modex
