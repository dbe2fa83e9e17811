#include "infer/sharded_model.h"

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "core/files.h"

namespace modex {
namespace {

constexpr const char* kTokenizerFolder = "tokenizer/";

std::vector<int64_t> loads_of(const std::vector<Branch>& branches) {
  std::vector<int64_t> loads(branches.size());
  std::ranges::transform(branches, loads.begin(), &Branch::load);
  return loads;
}

}  // namespace

ShardedModel::ShardedModel(ModelSpec spec, TokenizerSpec tokenizer, const Site& site,
                           const TrainableSet& trainable)
    : spec_(std::move(spec)),
      tokenizer_spec_(std::move(tokenizer)),
      tokenizer_(make_tokenizer(tokenizer_spec_)),
      network_(spec_, registry_),
      layout_(*site.world, loads_of(network_.branches()), site.replicas),
      device_(site.device) {
  if (tokenizer_->size() > spec_.encoder.vocabulary) {
    throw InputError(
        "the tokenizer of {} has {} pieces, but its encoder has embeddings for only {}",
        spec_.encoder_name, tokenizer_->size(), spec_.encoder.vocabulary);
  }
  registry_.allocate(layout_, device_, trainable);
}

std::unique_ptr<ShardedModel> ShardedModel::load(const fs::path& folder, const Site& site) {
  const Manifest manifest = Manifest::read(folder);
  for (const auto& [file, checksum] : manifest.files) {
    if (file.starts_with(kTokenizerFolder)) manifest.verify(folder, file);
  }
  ModelSpec spec = read_json(Manifest::path_in(folder),
                             [](const Json& json) { return spec_from_json(json.at("model")); });
  auto model = std::make_unique<ShardedModel>(
      std::move(spec), read_tokenizer(folder / kTokenizerFolder), site, no_units);
  load_units(model->registry(), folder);
  return model;
}

Json ShardedModel::describe(const fs::path& folder) const {
  write_tokenizer(tokenizer_spec_, folder / kTokenizerFolder);
  return spec_to_json(spec_);
}

}  // namespace modex
