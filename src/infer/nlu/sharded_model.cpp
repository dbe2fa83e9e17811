#include "infer/nlu/sharded_model.h"

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "infer/saved_tokenizer.h"

namespace modex {

ShardedNluModel::ShardedNluModel(NluDescription model, const DeviceContext& context,
                                 const TrainableSet& trainable, const Workload& workload)
    : description_(std::move(model)),
      tokenizer_(make_tokenizer(description_.tokenizer)),
      network_(spec(), registry_),
      layout_(*context.world, place(context, trainable, workload)),
      device_(context.device) {
  check_vocabulary(*tokenizer_, spec().encoder.vocabulary, spec().encoder_name);
  if (spec().int8 && !device_.is_cpu())
    throw InputError("a model with 8-bit weights runs only on a CPU, but the device is {}",
                     device_.str());
  has_room_for_snapshots_ = check_host_memory(registry_, layout_.placement(), context);
  registry_.allocate(layout_, context);
}

Placement ShardedNluModel::place(const DeviceContext& context, const TrainableSet& trainable,
                                 const Workload& workload) {
  registry_.restrict_to(trainable);
  return choose_placement(spec(), registry_, context, context.world->size(), workload);
}

std::unique_ptr<ShardedNluModel> ShardedNluModel::load(const fs::path& folder,
                                                       const DeviceContext& context) {
  auto model = std::make_unique<ShardedNluModel>(NluDescription::read(folder), context, no_units);
  load_units(model->registry(), folder);
  return model;
}

}  // namespace modex
