#include "train/encoder_source.h"

#include "core/files.h"
#include "data/download/hub.h"
#include "models/encoders/families.h"
#include "models/encoders/weight_files.h"
#include "text/encoding.h"
#include "text/sentencepiece.h"
#include "text/tokenizers/pretrained.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr int64_t kScratchPositions = 256;

/// The small files come first, so that an encoder is refused before its weights are downloaded.
EncoderSource read_encoder(const fs::path& folder, const FetchFile& fetch) {
  const EncoderShape shape = read_encoder_shape(folder);
  return {shape, read_pretrained_tokenizer(folder, describe(shape.family).tokenizer_class, fetch),
          folder.string()};
}

void download_weights(HubModel& hub) {
  if (!fs::exists(hub.folder() / kWeightsIndex) && !hub.fetch(kWholeWeights))
    hub.fetch(kWeightsIndex);
  for (const std::string& file : pretrained_weight_files(hub.folder())) {
    if (!hub.fetch(file)) throw InputError("the model has no {}, which its index names", file);
  }
}

EncoderSource download_encoder(const std::string& name, Weights weights,
                               const std::string& commit) {
  if (!HubModel::is_valid_name(name))
    throw InputError("it is not a folder, a hub name or 'scratch'");
  HubModel hub(name, commit);
  if (!hub.fetch("config.json"))
    throw InputError("there is no such folder, and no such model or revision on the hub");
  EncoderSource encoder =
      read_encoder(fs::absolute(hub.folder()), std::bind_front(&HubModel::fetch, &hub));
  if (weights == Weights::kNeeded) download_weights(hub);
  encoder.revision = hub.commit();
  return encoder;
}

}  // namespace

EncoderSource find_pretrained(const std::string& name, Weights weights, const std::string& commit) {
  try {
    if (!fs::is_directory(name)) return download_encoder(name, weights, commit);
    const fs::path folder = fs::absolute(name);
    EncoderSource encoder =
        read_encoder(folder, [&](const std::string& file) { return fs::exists(folder / file); });
    if (weights == Weights::kNeeded) pretrained_weight_files(folder);
    return encoder;
  } catch (const InputError& error) {
    throw InputError("model.encoder '{}': {}", name, error.what());
  }
}

EncoderSource make_scratch(const ModelConfig::Scratch& sizes,
                           const std::vector<std::string>& texts) {
  TokenizerSpec tokenizer = learn_vocabulary(texts, sizes.vocabulary);
  return {.shape = {.vocabulary = make_tokenizer(tokenizer)->size(),
                    .width = sizes.width,
                    .layers = sizes.layers,
                    .heads = sizes.heads,
                    .inner_width = sizes.inner_width,
                    .positions = kScratchPositions},
          .tokenizer = std::move(tokenizer)};
}

void check_readable(const Tokenizer& tokenizer, const EncoderShape& shape, const std::string& name,
                    std::span<const std::string_view> texts, const std::string& what) {
  constexpr double kMostUnknown = 1.0 / 3;
  double words = 0;
  double unknown = 0;
  for (const std::string_view text : texts) {
    // By words, since one unknown token can stand for a whole sentence.
    const Encoding encoding = encode(tokenizer, text, shape.longest_sequence());
    words += static_cast<double>(encoding.anchors.size());
    for (const Anchor word : encoding.anchors)
      unknown += encoding.ids[word.piece] == tokenizer.special_ids().unknown ? 1 : 0;
  }
  if (unknown <= kMostUnknown * words) return;
  throw InputError(
      "the encoder '{}' cannot read {}: {:.0f}% of its words are unknown, as in {}. Train a model "
      "with a multilingual encoder, such as model.encoder=FacebookAI/xlm-roberta-base",
      name, what, 100 * unknown / words, Json(slice(texts[0], {0, 40})).dump());
}

}  // namespace modex
