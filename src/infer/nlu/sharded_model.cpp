#include "infer/nlu/sharded_model.h"

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/memory.h"

namespace modex {

ShardedNluModel::ShardedNluModel(NluDescription model, const DeviceContext& context,
                                 const TrainableSet& trainable, const Workload& workload)
    : description_(std::move(model)),
      tokenizer_(make_tokenizer(description_.tokenizer)),
      network_(spec(), registry_),
      layout_(*context.world, place(context, trainable, workload)),
      device_(context.device) {
  if (tokenizer_->size() > spec().encoder.vocabulary) {
    throw InputError(
        "the tokenizer of {} has {} pieces, but its encoder has embeddings for only {}",
        spec().encoder_name, tokenizer_->size(), spec().encoder.vocabulary);
  }
  if (spec().int8 && !device_.is_cpu())
    throw InputError("a model with 8-bit weights runs only on a CPU, but the device is {}",
                     device_.str());
  check_host_memory(context);
  registry_.allocate(layout_, context);
}

Placement ShardedNluModel::place(const DeviceContext& context, const TrainableSet& trainable,
                                 const Workload& workload) {
  registry_.restrict_to(trainable);
  return choose_placement(spec(), registry_, context, context.world->size(), workload);
}

// Linux grants more memory than it has, and then kills the job without a word.
void ShardedNluModel::check_host_memory(const DeviceContext& context) {
  const Placement& placement = layout_.placement();
  const std::vector<int64_t> state = registry_.state_bytes(
      placement, plan_buckets(registry_.units(), placement, context.bucket_bytes),
      context.precision);
  int64_t bytes = 0;
  int64_t snapshots = 0;
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    if (placement.node_of(rank) != placement.node_of(context.world->rank())) continue;
    if (device_.is_cpu()) bytes += state[rank];
    snapshots += registry_.snapshot_bytes(placement, rank);
  }
  // A third is left for activations and the libraries.
  has_room_for_snapshots_ = bytes + snapshots <= context.node_memory_bytes / 3 * 2;
  if (bytes <= context.node_memory_bytes) return;
  throw Error(
      "out of memory: the model's state takes {} on this node, which has {}; lower "
      "parallel.replicas or the ranks per node, or use more nodes or a smaller model.encoder",
      bytes_text(static_cast<double>(bytes)),
      bytes_text(static_cast<double>(context.node_memory_bytes)));
}

std::unique_ptr<ShardedNluModel> ShardedNluModel::load(const fs::path& folder,
                                                       const DeviceContext& context) {
  auto model = std::make_unique<ShardedNluModel>(NluDescription::read(folder), context, no_units);
  load_units(model->registry(), folder);
  return model;
}

}  // namespace modex
