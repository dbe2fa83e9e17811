#include "train/nlu/initialization.h"

#include <algorithm>

#include "checkpoint/manifest.h"
#include "config/architecture.h"
#include "core/format.h"
#include "core/json.h"
#include "data/nlu/statistics.h"
#include "models/nlu/allotment.h"
#include "models/nlu/architecture.h"
#include "text/encoding.h"
#include "text/unicode.h"

namespace modex {
namespace {

std::vector<std::string> labels_of(const std::vector<Domain>& domains) {
  std::vector<std::string> labels;
  for (const Domain& domain : domains) {
    for (const std::string& intent : domain.intents)
      labels.push_back(format_text("intent '{}' of '{}'", intent, domain.name));
    for (const std::string& slot : domain.slots)
      labels.push_back(format_text("slot '{}' of '{}'", slot, domain.name));
  }
  std::ranges::sort(labels);
  return labels;
}

void check_labels(const NluSpec& spec, const std::vector<Domain>& domains) {
  const auto refuse = [](const auto& these, const auto& those, std::string_view what) {
    std::vector<std::string> extra;
    std::ranges::set_difference(these, those, std::back_inserter(extra));
    if (!extra.empty()) throw InputError("{} {}", what, listing(extra));
  };
  refuse(labels_of(domains), labels_of(spec.domains), "it lacks the data's");
  refuse(labels_of(spec.domains), labels_of(domains), "the data lacks its");
}

void check_experts(const ModelConfig& config, const NluSpec& spec) {
  if (!config.sets_experts()) return;
  NluSpec asked = spec;
  asked.gates = allot_experts(config, spec);
  const std::vector<Branch> wanted = asked.branches();
  for (size_t index = 0; const Branch& branch : spec.branches()) {
    if (const int count = wanted[index++].experts(); count != branch.experts()) {
      throw InputError(
          "it has {} experts for '{}', but model.experts_per_domain asks for {}; use `modex grow`, "
          "or set that key to 1 to take the experts as they are",
          branch.experts(), branch.name, count);
    }
  }
}

NluInitialization saved_initialization(const RunConfig& config,
                                       const std::vector<Domain>& domains) {
  try {
    check_not_int8(config.train.start_from);
    auto [spec, tokenizer, settings] = NluDescription::read(config.train.start_from);
    if (spec.architecture != config.model.architecture) {
      throw InputError("it is {}, but model.architecture is {}", spec.architecture,
                       config.model.architecture);
    }
    if (spec.heads_per_domain && spec.router != checked_router(config.model))
      throw InputError("its router is {}, but model.router is {}", spec.router,
                       checked_router(config.model));
    if (config.model.expert_rank != ModelConfig::kAuto &&
        config.model.expert_rank != spec.expert_rank)
      throw InputError("its rank is {}, but model.rank is {}", spec.expert_rank,
                       config.model.expert_rank);
    check_labels(spec, domains);
    // `auto` may by now share them out otherwise, if the run began from a model of other data.
    if (!config.train.resuming) check_experts(config.model, spec);
    spec.domains = domains;
    if (config.model.top_k > 1) spec.top_k = config.model.top_k;
    spec.mixing = config.model.mixing;
    spec.fallback = config.model.fallback;
    spec.slot_penalty = config.model.slot_penalty;
    return {{std::move(spec), std::move(tokenizer)}};
  } catch (const InputError& error) {
    throw InputError("cannot start from {}: {}", config.train.start_from, error.what());
  }
}

/// Rank 0 finds the encoder or learns a scratch one's vocabulary, and all ranks get the result.
EncoderSource find_encoder(const ModelConfig& config, NluService& service, Weights weights) {
  constexpr int64_t kVocabularyTexts = 200'000;
  if (config.encoder == "scratch") {
    return service.share("the vocabulary", [&](const NluStore& store) {
      return make_scratch(config.scratch, training_texts(store, kVocabularyTexts));
    });
  }
  return service.channel().from_root("the encoder",
                                     [&] { return find_pretrained(config.encoder, weights); });
}

}  // namespace

NluInitialization find_initialization(const RunConfig& config, NluCorpus& corpus, Weights weights) {
  if (!config.train.start_from.empty())
    return saved_initialization(config, corpus.statistics.domains);
  EncoderSource encoder = find_encoder(config.model, corpus.service, weights);
  NluSpec spec = make_spec(config.model, encoder.shape, corpus.statistics.domains);
  spec.encoder_revision = encoder.revision;
  return {{std::move(spec), std::move(encoder.tokenizer)}, std::move(encoder.folder)};
}

void check_encoder_reads(const NluInitialization& initialization, const NluCorpus& corpus) {
  const NluSpec& spec = initialization.model.spec;
  const auto tokenizer = make_tokenizer(initialization.model.tokenizer);
  for (const auto& [domain, rows] : corpus.statistics.samples) {
    if (initialization.update && !initialization.update->trains(domain)) continue;
    std::vector<std::string_view> texts;
    for (const Utterance& row : rows) texts.emplace_back(row.text);
    check_readable(*tokenizer, spec.encoder, spec.encoder_name, texts,
                   format_text("the domain '{}'", domain));
  }
}

NluInitialization update_initialization(const RunConfig& config, NluDescription base,
                                        MinorUpdate update, Channel& channel) {
  base.spec = update.after;
  base.spec.mixing = config.model.mixing;
  base.spec.fallback = config.model.fallback;
  const bool starts_expert =
      base.spec.has_experts() && base.spec.expert_rank == 0 &&
      std::ranges::any_of(update.trained, std::bind_front(&MinorUpdate::starts_afresh, &update));
  std::string pretrained;
  if (base.spec.frozen_embeddings && !config.train.resuming &&
      (starts_expert || update.retrains_classifier())) {
    pretrained = channel.from_root("the encoder", [&] {
      const bool moved = config.model.encoder != base.spec.encoder_name;
      const EncoderSource encoder = find_pretrained(config.model.encoder, Weights::kNeeded,
                                                    moved ? "" : base.spec.encoder_revision);
      // A repository may hold its vocabulary in two kinds of file, which cannot be compared.
      if (encoder.shape != base.spec.encoder ||
          (encoder.tokenizer.kind == base.tokenizer.kind &&
           encoder.tokenizer.vocabulary != base.tokenizer.vocabulary))
        throw InputError("model.encoder '{}' is not the encoder that {} began from",
                         config.model.encoder, update.base);
      return encoder.folder;
    });
  }
  return {std::move(base), std::move(pretrained), std::move(update)};
}

}  // namespace modex
