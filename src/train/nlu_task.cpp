#include "train/nlu_task.h"

#include "checkpoint/model_files.h"
#include "checkpoint/record.h"
#include "core/phases.h"
#include "models/encoder/pretrained.h"
#include "train/evaluate.h"
#include "train/gradients.h"

namespace modex {

NluTask::NluTask(const RunConfig& config, Corpus& corpus, const Site& site)
    : NluTask(config, corpus, site, find_blueprint(config, corpus, Weights::kNeeded)) {}

NluTask::NluTask(const RunConfig& config, Corpus& corpus, const Site& site, Blueprint blueprint)
    : config_(config),
      corpus_(&corpus),
      model_(std::move(blueprint.spec), std::move(blueprint.tokenizer), site, all_units),
      balance_(model_.spec()),
      batches_(config, model_.spec(), model_.tokenizer(), corpus.summary.rows[Split::kTrain]),
      stream_(
          corpus.service, Channel::Topic::kTraining,
          config.train.epochs * batches_.steps_per_epoch(),
          [this, sharing = Sharing::of(config, model_.spec())](const Store& store, int64_t step) {
            return wire::encode_each(
                share_out(batches_.make(store, step), layout().placement(), sharing));
          }) {
  if (const std::string& saved = config.train.start_from; !saved.empty()) {
    if (!config.train.resuming && CheckpointRecord::is_in(saved)) check_can_continue(saved);
    load_units(registry(), saved);
    return;
  }
  const bool pretrained = !blueprint.pretrained.empty();
  for (const Unit& unit : registry().units()) {
    if (!pretrained || unit.role == Unit::Role::kHead) unit.initialize(config_.seed);
  }
  if (pretrained) load_pretrained(registry(), blueprint.pretrained);
}

Json NluTask::data_order() const {
  return {{"data_fingerprint", corpus_->summary.fingerprint},
          {"seed", config_.seed},
          {"train.batch_size", config_.train.batch_size}};
}

void NluTask::check_can_continue(const std::filesystem::path& checkpoint) const {
  const Json before = CheckpointRecord::read(checkpoint).state.at("task").at("data_order");
  const Json now = data_order();
  for (const auto& [name, value] : now.items()) {
    if (before.at(name) == value) continue;
    throw InputError(
        "cannot go on from the checkpoint {}: {} was {} and is now {}; a model can start any run",
        checkpoint.string(), name, before.at(name).dump(), value.dump());
  }
  const int64_t step = Manifest::read(checkpoint).step;
  if (const int64_t steps = config_.train.epochs * batches_.steps_per_epoch(); step >= steps) {
    throw InputError("{} is of step {}, and this run ends at {}; raise train.epochs",
                     checkpoint.string(), step, steps);
  }
}

Json NluTask::state() const { return {{"data_order", data_order()}, {"gates", balance_.state()}}; }

void NluTask::restore(const Json& state, int64_t steps) {
  balance_.restore(state.at("gates"));
  stream_.start_at(steps);
}

Task::Describer NluTask::describer() const {
  if (!corpus_->service.channel().is_root()) return {};
  return [description = model_.description(),
          samples = corpus_->survey.samples](const std::filesystem::path& folder) {
    write_json(folder / kSamplesFile, samples);
    return description.write(folder);
  };
}

StagedShare NluTask::next_share() {
  const InPhase phase(Phase::kData);
  const auto share = wire::decode<StepShare>(stream_.next());
  // A send may advance only while its reader is inside MPI. If that rank went on and blocked in the
  // GPU's driver, waiting for a peer that still waits for its batch, neither would ever return.
  if (!model_.device().is_cpu())
    corpus_->service.channel().barrier("the ranks to receive their batch");
  return stage(model_, share);
}

Contribution NluTask::accumulate(GradientReducer& reducer) {
  const StagedShare share = prefetched_ ? std::move(*prefetched_) : next_share();
  prefetched_.reset();
  return accumulate_gradients(
      model_, share,
      {config_.model.dropout, config_.train.slot_loss_weight, config_.train.balance_loss_weight},
      balance_, reducer);
}

void NluTask::prefetch() {
  if (!prefetched_ && !stream_.ended()) prefetched_ = next_share();
}

std::vector<Example> NluTask::global_batch(int64_t step) {
  return corpus_->service.submit([&](const Store& store) { return batches_.make(store, step); })
      .get();
}

std::optional<Scores> NluTask::test_model(const std::filesystem::path& folder) {
  if (corpus_->summary.rows[Split::kTest] > 0) load_units(registry(), folder);
  return evaluate_split(Split::kTest);
}

std::optional<Scores> NluTask::evaluate_split(Split split) {
  if (corpus_->summary.rows[split] == 0) return std::nullopt;
  return evaluate(model_, corpus_->service, split, corpus_->summary.rows[split]);
}

}  // namespace modex
