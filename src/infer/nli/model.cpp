#include "infer/nli/model.h"

#include <algorithm>

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "core/files.h"
#include "infer/saved_tokenizer.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr const char* kVocabularyFile = "vocabulary.json";

/// As transformers does by default. Of two sentences that are equally long, the first loses more.
void frame(EncodedPair& pair, Tokenizer::SpecialIds special, int64_t longest) {
  const auto room = static_cast<size_t>(std::max<int64_t>(longest - 2 - special.separators, 0));
  const bool premise_is_longer = pair.premise.size() > pair.hypothesis.size();
  std::vector<int32_t>& shorter = premise_is_longer ? pair.hypothesis : pair.premise;
  std::vector<int32_t>& longer = premise_is_longer ? pair.premise : pair.hypothesis;
  shorter.resize(std::min(shorter.size(), room / 2));
  longer.resize(std::min(longer.size(), room - shorter.size()));
  pair.premise.insert(pair.premise.begin(), special.first);
  pair.premise.insert(pair.premise.end(), special.separators, special.last);
  pair.hypothesis.push_back(special.last);
}

}  // namespace

NliDescription NliDescription::read(const fs::path& folder) {
  const Manifest manifest = Manifest::read(folder);
  NliDescription description = read_json(Manifest::path_in(folder), [](const Json& json) {
    const Json& model = json.at("model");
    return NliDescription{.spec = nli_spec_from_json(model.at("network")),
                          .variant = model.at("variant"),
                          .signature_key = model.value("signature_key", ""),
                          .unspaced_words = model.value("unspaced_words", UnspacedWords::kRuns)};
  });
  if (description.spec.transformer) {
    description.tokenizer = read_saved_tokenizer(manifest, folder);
    return description;
  }
  verify_file(manifest.files, folder, kVocabularyFile);
  read_json(folder / kVocabularyFile,
            [&](const Json& words) { words.get_to(description.vocabulary); });
  if (std::ssize(description.vocabulary) != description.spec.words)
    throw InputError("{} does not match its vocabulary", Manifest::path_in(folder).string());
  return description;
}

Json NliDescription::write(const fs::path& folder) const {
  if (spec.transformer) {
    write_tokenizer(tokenizer, folder / kTokenizerFolder);
  } else {
    write_json(folder / kVocabularyFile, vocabulary);
  }
  return {{"task", TaskKind::kNli},
          {"variant", variant},
          {"signature_key", signature_key},
          {"unspaced_words", unspaced_words},
          {"network", nli_spec_to_json(spec)}};
}

// Which expert the policies will favour cannot be known beforehand.
Placement place_experts(const NliSpec& spec, const UnitRegistry& registry,
                        const DeviceContext& context, int ranks, int batch_size) {
  const RoutingConfig& routing = spec.routing;
  if (!spec.transformer || routing.depth == 0) return {{}, ranks, 1, context.nodes};
  // There and back in each layer, and their gradients too.
  const double tokens =
      4 * spec.transformer->mean_tokens * routing.depth * batch_size * spec.paths_in_training();
  const auto token_bytes = static_cast<double>(routing.width * at::elementSize(context.precision));
  return choose_placement(
      {std::vector<int64_t>(routing.modules, 1), batch_size > 0, tokens * token_bytes}, registry,
      context, ranks);
}

NliModel::NliModel(NliDescription description, const DeviceContext& context,
                   const TrainableSet& trainable, int batch_size)
    : description_(std::move(description)),
      network_(description_.spec, registry_),
      layout_(*context.world, place(context, trainable, batch_size)),
      has_room_for_snapshots_(check_host_memory(registry_, layout_.placement(), context)) {
  for (const std::string& word : description_.vocabulary)
    numbers_.emplace(word, static_cast<int32_t>(numbers_.size()));
  if (const std::optional<PairTransformer>& encoder = spec().transformer) {
    tokenizer_ = make_tokenizer(description_.tokenizer);
    check_vocabulary(*tokenizer_, encoder->shape.vocabulary, encoder->name);
  }
  registry_.allocate(layout_, context);
}

Placement NliModel::place(const DeviceContext& context, const TrainableSet& trainable,
                          int batch_size) {
  registry_.restrict_to(trainable);
  return place_experts(spec(), registry_, context, context.world->size(), batch_size);
}

std::unique_ptr<NliModel> NliModel::load(const fs::path& folder, const DeviceContext& context) {
  auto model = std::make_unique<NliModel>(NliDescription::read(folder), context, no_units);
  load_units(model->registry(), folder);
  return model;
}

std::vector<int32_t> NliModel::encode(std::string_view sentence, std::string_view role) const {
  std::vector<int32_t> numbers;
  if (tokenizer_ == nullptr) {
    for (const std::string& word : sentence_words(sentence, description_.unspaced_words)) {
      const auto found = numbers_.find(word);
      numbers.push_back(found == numbers_.end() ? 0 : found->second);
    }
  } else if (!trim(decode_utf8(sentence)).empty()) {
    for (const Token& token : tokenizer_->split(sentence)) numbers.push_back(token.id);
    return numbers;
  }
  if (numbers.empty()) throw InputError("the {} is empty", role);
  return numbers;
}

EncodedPair NliModel::encode(const Pair& pair) const {
  EncodedPair encoded{encode(pair.premise, "premise"), encode(pair.hypothesis, "hypothesis"),
                      static_cast<int32_t>(pair.label), pair.signature};
  if (const std::optional<PairTransformer>& encoder = spec().transformer)
    frame(encoded, tokenizer_->special_ids(), encoder->shape.longest_sequence());
  return encoded;
}

}  // namespace modex
