#include "train/nlu_task.h"

#include "core/json.h"
#include "core/phases.h"
#include "models/encoder/pretrained.h"
#include "train/evaluate.h"
#include "train/gradients.h"

namespace modex {

NluTask::NluTask(const RunConfig& config, const Site& site,
                 const std::filesystem::path& model_folder)
    : config_(config),
      model_folder_(model_folder),
      setup_(config, site.world->channel(), Weights::kNeeded),
      model_(setup_.spec, setup_.encoder.tokenizer, site, all_units),
      writer_(model_folder),
      batches_(config, model_.spec(), model_.tokenizer(), data().rows[Split::kTrain]),
      stream_(setup_.service, Channel::Topic::kTraining,
              config.train.epochs * batches_.steps_per_epoch(),
              [this](const Store& store, int64_t step) {
                return wire::encode_each(share_out(batches_.make(store, step), layout().placement(),
                                                   Sharing::of(config_, model_.spec())));
              }) {
  const bool pretrained = !setup_.encoder.folder.empty();
  for (const Unit& unit : registry().units()) {
    if (!pretrained || unit.role == Unit::Role::kHead) unit.initialize(config_.seed);
  }
  if (pretrained) load_pretrained(registry(), setup_.encoder.folder);
}

StagedShare NluTask::next_share() {
  const InPhase phase(Phase::kData);
  const auto share = wire::decode<StepShare>(stream_.next());
  // A send may advance only while its reader is inside MPI. If that rank went on and blocked in the
  // GPU's driver, waiting for a peer that still waits for its batch, neither would ever return.
  if (!model_.device().is_cpu())
    setup_.service.channel().barrier("the ranks to receive their batch");
  return stage(model_, share);
}

Contribution NluTask::accumulate(GradientReducer& reducer) {
  const StagedShare share = prefetched_ ? std::move(*prefetched_) : next_share();
  prefetched_.reset();
  return accumulate_gradients(model_, share,
                              {config_.model.dropout, config_.train.slot_loss_weight}, reducer);
}

void NluTask::prefetch() {
  if (!prefetched_ && !stream_.ended()) prefetched_ = next_share();
}

std::vector<Example> NluTask::global_batch(int64_t step) {
  return setup_.service.submit([&](const Store& store) { return batches_.make(store, step); })
      .get();
}

void NluTask::save_model() {
  writer_.save(registry(), setup_.service.channel(), [this](const std::filesystem::path& folder) {
    write_json(folder / "samples.json", setup_.survey.samples);
    return model_.describe(folder);
  });
}

std::optional<Scores> NluTask::test_saved_model() {
  if (data().rows[Split::kTest] > 0) load_units(registry(), model_folder_);
  return evaluate_split(Split::kTest);
}

std::optional<Scores> NluTask::evaluate_split(Split split) {
  if (data().rows[split] == 0) return std::nullopt;
  return evaluate(model_, setup_.service, split, data().rows[split]);
}

}  // namespace modex
