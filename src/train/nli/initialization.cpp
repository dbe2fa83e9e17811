#include "train/nli/initialization.h"

#include <algorithm>

#include "checkpoint/identity.h"
#include "kernels/tensors.h"
#include "models/encoders/families.h"
#include "models/encoders/pretrained.h"
#include "train/nli/vocabulary.h"

namespace modex {
namespace {

/// Of some training pairs, with their special tokens. It also checks that the encoder reads them.
double mean_tokens(const NliStore& store, const Tokenizer& tokenizer, const EncoderShape& shape,
                   const std::string& name) {
  constexpr int64_t kSample = 500;
  const int64_t all = store.summary().rows[Split::kTrain];
  std::vector<int64_t> rows(std::min(all, kSample));
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = i * all / std::ssize(rows);
  const std::vector<Pair> pairs = store.read(Split::kTrain, rows);
  std::vector<std::string_view> texts;
  for (const Pair& pair : pairs) texts.insert(texts.end(), {pair.premise, pair.hypothesis});
  check_readable(tokenizer, shape, name, texts, "the data");
  double tokens = 0;
  for (const std::string_view text : texts)
    tokens += static_cast<double>(tokenizer.split(text).size());
  return (tokens / static_cast<double>(pairs.size())) + 2 + tokenizer.special_ids().separators;
}

void add_transformer(NliInitialization& model, const std::string& name, NliService& service,
                     Weights weights) {
  EncoderSource encoder =
      service.channel().from_root("the encoder", [&] { return find_pretrained(name, weights); });
  const auto tokenizer = make_tokenizer(encoder.tokenizer);
  NliSpec& spec = model.description.spec;
  spec.routing.width = static_cast<int>(encoder.shape.width);
  spec.transformer = PairTransformer{
      .name = name,
      .revision = encoder.revision,
      .shape = encoder.shape,
      // RoBERTa's tokenizers mark the second sentence only by its two separators.
      .second_segment = describe(encoder.shape.family).has(Embeddings::kSegment) &&
                        tokenizer->special_ids().separators == 1,
      .mean_tokens = service.share("the pairs' lengths", [&](const NliStore& store) {
        return mean_tokens(store, *tokenizer, encoder.shape, name);
      })};
  model.description.tokenizer = std::move(encoder.tokenizer);
  model.pretrained = std::move(encoder.folder);
}

void add_word_vectors(NliInitialization& model, const RunConfig& config, NliService& service) {
  NliVocabulary vocabulary = service.share(
      "the vocabulary", [&](const NliStore& store) { return count_training_words(store, config); });
  NliSpec& spec = model.description.spec;
  spec.routing.width = static_cast<int>(vocabulary.vectors.width);
  spec.words = std::ssize(vocabulary.words);
  spec.training_words = vocabulary.training_words;
  spec.learns_vectors = config.data.embeddings.empty();
  model.description.vocabulary = std::move(vocabulary.words);
  model.first_vectors = std::move(vocabulary.vectors);
}

}  // namespace

NliInitialization plan_nli_model(const RunConfig& config, NliService& service, Weights weights) {
  NliInitialization model{{.spec = {config.routing},
                           .variant = config.data.pairs.variant,
                           .signature_key = config.data.signature_key}};
  NliSpec& spec = model.description.spec;
  if (config.routing.dispatcher == DispatcherKind::kSignature)
    spec.signatures = service.share("the signatures", training_signatures);
  if (config.uses_word_vectors()) {
    add_word_vectors(model, config, service);
  } else {
    add_transformer(model, config.model.encoder, service, weights);
  }
  spec.resolve();
  spec.check();
  return model;
}

void set_first_weights(const NliModel& model, const NliInitialization& initialization,
                       uint64_t seed) {
  if (model.spec().transformer) {
    check_same_encoder(model.layout().world().channel(), initialization.pretrained);
    load_pretrained(model.registry(), initialization.pretrained);
    model.network().initialize(seed, {});
    return;
  }
  const Points& vectors = initialization.first_vectors;
  model.network().initialize(seed, to_tensor(vectors.values, at::kCPU).view({-1, vectors.width}));
}

}  // namespace modex
