#include "train/nlu/encoder_source.h"

#include "core/files.h"
#include "data/download/hub.h"
#include "data/nlu/statistics.h"
#include "text/sentencepiece.h"

namespace modex {
namespace {

constexpr int64_t kVocabularyTexts = 200'000;
constexpr int64_t kScratchPositions = 256;

fs::path download_encoder(const std::string& name, Weights weights) {
  if (!HubModel::is_valid_name(name))
    throw InputError("it is not a folder, a hub name or 'scratch'");
  HubModel hub(name);
  if (!hub.fetch("config.json"))
    throw InputError("there is no such folder, and no such model on the hub");
  read_encoder_shape(hub.folder());  // Refuses an unknown type before its weights are downloaded.
  // The cache first, since another client may have filled it without noting what is absent.
  if (!fs::exists(hub.folder() / "vocab.txt")) hub.fetch("sentencepiece.bpe.model");
  if (!fs::exists(hub.folder() / "sentencepiece.bpe.model") && hub.fetch("vocab.txt"))
    hub.fetch("tokenizer_config.json");
  read_tokenizer(hub.folder());
  if (weights == Weights::kNeeded && !hub.fetch("model.safetensors"))
    throw InputError("the model has no model.safetensors");
  return hub.folder();
}

EncoderSource make_scratch(const ModelConfig::Scratch& sizes, const NluStore& store) {
  TokenizerSpec tokenizer =
      learn_vocabulary(training_texts(store, kVocabularyTexts), sizes.vocabulary);
  return {.shape = {.vocabulary = make_tokenizer(tokenizer)->size(),
                    .width = sizes.width,
                    .layers = sizes.layers,
                    .heads = sizes.heads,
                    .inner_width = sizes.inner_width,
                    .positions = kScratchPositions},
          .tokenizer = std::move(tokenizer)};
}

}  // namespace

EncoderSource find_pretrained(const std::string& name, Weights weights) {
  try {
    const fs::path folder =
        fs::absolute(fs::is_directory(name) ? fs::path(name) : download_encoder(name, weights));
    return {read_encoder_shape(folder), read_tokenizer(folder), folder.string()};
  } catch (const InputError& error) {
    throw InputError("model.encoder '{}': {}", name, error.what());
  }
}

EncoderSource find_encoder(const ModelConfig& config, NluService& service, Weights weights) {
  if (config.encoder == "scratch") {
    return service.share("the vocabulary", [&](const NluStore& store) {
      return make_scratch(config.scratch, store);
    });
  }
  return service.channel().from_root("the encoder",
                                     [&] { return find_pretrained(config.encoder, weights); });
}

}  // namespace modex
