#include "infer/nli/model.h"

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "core/files.h"

namespace modex {
namespace {

constexpr const char* kVocabularyFile = "vocabulary.json";

}  // namespace

NliDescription NliDescription::read(const fs::path& folder) {
  verify_file(Manifest::read(folder).files, folder, kVocabularyFile);
  NliDescription description = read_json(Manifest::path_in(folder), [](const Json& manifest) {
    const Json& model = manifest.at("model");
    return NliDescription{.spec = nli_spec_from_json(model.at("network")),
                          .variant = model.at("variant"),
                          .signature_key = model.value("signature_key", ""),
                          .unspaced_words = model.value("unspaced_words", UnspacedWords::kRuns)};
  });
  read_json(folder / kVocabularyFile,
            [&](const Json& words) { words.get_to(description.vocabulary); });
  if (std::ssize(description.vocabulary) != description.spec.words)
    throw InputError("{} does not match its vocabulary", Manifest::path_in(folder).string());
  return description;
}

Json NliDescription::write(const fs::path& folder) const {
  write_json(folder / kVocabularyFile, vocabulary);
  return {{"task", TaskKind::kNli},
          {"variant", variant},
          {"signature_key", signature_key},
          {"unspaced_words", unspaced_words},
          {"network", nli_spec_to_json(spec)}};
}

NliModel::NliModel(NliDescription description, const DeviceContext& context,
                   const TrainableSet& trainable)
    : description_(std::move(description)),
      network_(description_.spec, registry_),
      layout_(*context.world, Placement({}, context.world->size(), 1, context.nodes)) {
  for (const std::string& word : description_.vocabulary)
    numbers_.emplace(word, static_cast<int32_t>(numbers_.size()));
  registry_.restrict_to(trainable);
  registry_.allocate(layout_, {.device = context.device, .bucket_bytes = context.bucket_bytes});
}

std::unique_ptr<NliModel> NliModel::load(const fs::path& folder, const DeviceContext& context) {
  auto model = std::make_unique<NliModel>(NliDescription::read(folder), context, no_units);
  load_units(model->registry(), folder);
  return model;
}

std::vector<int32_t> NliModel::encode(std::string_view sentence, std::string_view role) const {
  std::vector<int32_t> numbers;
  for (const std::string& word : sentence_words(sentence, description_.unspaced_words)) {
    const auto found = numbers_.find(word);
    numbers.push_back(found == numbers_.end() ? 0 : found->second);
  }
  if (numbers.empty()) throw InputError("the {} is empty", role);
  return numbers;
}

EncodedPair NliModel::encode(const Pair& pair) const {
  return {encode(pair.premise, "premise"), encode(pair.hypothesis, "hypothesis"),
          static_cast<int32_t>(pair.label), pair.signature};
}

}  // namespace modex
