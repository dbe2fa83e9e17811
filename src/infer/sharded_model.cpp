#include "infer/sharded_model.h"

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/memory.h"

namespace modex {
namespace {

constexpr const char* kTokenizerFolder = "tokenizer/";

}  // namespace

ShardedModel::ShardedModel(ModelSpec spec, TokenizerSpec tokenizer, const Site& site,
                           const TrainableSet& trainable)
    : spec_(std::move(spec)),
      tokenizer_spec_(std::move(tokenizer)),
      tokenizer_(make_tokenizer(tokenizer_spec_)),
      network_(spec_, registry_),
      layout_(*site.world, spec_.branch_loads(), site.replicas, site.nodes),
      device_(site.device) {
  if (tokenizer_->size() > spec_.encoder.vocabulary) {
    throw InputError(
        "the tokenizer of {} has {} pieces, but its encoder has embeddings for only {}",
        spec_.encoder_name, tokenizer_->size(), spec_.encoder.vocabulary);
  }
  registry_.restrict_to(trainable);
  if (device_.is_cpu()) check_host_memory(site);
  registry_.allocate(layout_, device_, site.precision);
}

// Linux grants more memory than it has, and then kills the job without a word.
void ShardedModel::check_host_memory(const Site& site) const {
  const Placement& placement = layout_.placement();
  int64_t bytes = 0;
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    if (placement.node_of(rank) == placement.node_of(site.world->rank()))
      bytes += registry_.state_bytes(placement, rank, site.precision);
  }
  if (bytes <= site.node_memory_bytes) return;
  throw Error(
      "out of memory: the model's state takes {} on this node, which has {}; lower "
      "parallel.replicas or the ranks per node, or use more nodes or a smaller model.encoder",
      bytes_text(static_cast<double>(bytes)),
      bytes_text(static_cast<double>(site.node_memory_bytes)));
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
