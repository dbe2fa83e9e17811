#include "train/nlu/task.h"

#include "checkpoint/model_files.h"
#include "checkpoint/record.h"
#include "config/schedule.h"
#include "core/phases.h"
#include "infer/nlu/samples.h"
#include "train/nlu/cost.h"
#include "train/nlu/evaluate.h"
#include "train/nlu/first_weights.h"
#include "train/nlu/gradients.h"
#include "train/nlu/linear_probe.h"
#include "train/nlu/router_fit.h"

namespace modex {
namespace {

TrainableSet units_trained_by(const std::optional<MinorUpdate>& update) {
  if (!update) return all_units;
  return [&minor = *update](const Unit& unit) {
    return unit.branch && minor.trains(minor.after.domains[*unit.branch].name);
  };
}

int64_t rows_trained_by(const std::optional<MinorUpdate>& update, const NluCorpus& corpus) {
  return update ? update->rows : corpus.summary.rows[Split::kTrain];
}

void check_not_replaced(const FrozenFiles& model) {
  if (Manifest::read(model.folder).files == model.checksums) return;
  throw InputError("{} was replaced while it was being read; run the command again",
                   model.folder.string());
}

}  // namespace

NluTask::NluTask(const RunConfig& config, NluCorpus& corpus, const DeviceContext& context,
                 NluInitialization initialization)
    : config_(config),
      corpus_(&corpus),
      update_(std::move(initialization.update)),
      model_(std::move(initialization.model), context, units_trained_by(update_),
             Workload::of(config)),
      balance_(model_.spec(), model_.device()),
      label_smoothing_(adapted(config.train).label_smoothing),
      batches_(config, model_.spec(), model_.tokenizer(), rows_trained_by(update_, corpus),
               update_ ? &*update_ : nullptr),
      partition_(BatchPartition::of(config, model_.spec())),
      stream_(corpus.service, Channel::Topic::kTraining,
              config.train.epochs * batches_.steps_per_epoch(),
              std::bind_front(&NluTask::make_rank_batches, this)) {
  partition_.fixed_ranks = update_ && model_.spec().shared_layers > 0;
  if (const std::string& saved = config.train.start_from; !saved.empty()) {
    if (!config.train.resuming && CheckpointRecord::is_in(saved)) check_can_continue(saved);
    loaded_ = {saved, Manifest::read(saved).files, !config.train.resuming};
    load_units(registry(), saved);
  } else if (update_) {
    loaded_ = {update_->base, update_->base_files, true};
    check_not_replaced(loaded_);
    inherit_weights(model_, *update_, config.seed, initialization.pretrained);
  } else {
    set_first_weights(model_, config.seed, initialization.pretrained);
  }
  if (loaded_.foreign) check_not_replaced(loaded_);
}

TrainConfig NluTask::adapted(const TrainConfig& train) const {
  if (!model_.spec().frozen_embeddings) return train;
  double rows = 0;
  double intents = 0;
  for (const Domain& domain : model_.spec().domains) {
    rows += static_cast<double>(domain.utterances);
    intents += static_cast<double>(domain.intents.size());
  }
  return for_rows_per_intent(train, rows / intents);
}

bool NluTask::needs_classifier() const {
  return config_.train.start_from.empty() &&
         (update_ ? update_->retrains_classifier() : model_.spec().has_classifier());
}

void NluTask::adopt_classifier(const std::filesystem::path& model, double flops) {
  load_units(registry(), model,
             [](const Unit& unit) { return is_of_classifier(unit) || unit.name == Router::kUnit; });
  flops_.router += flops;
}

void NluTask::start_training() {
  const bool fresh = !config_.train.resuming;
  if (!update_) {
    if (fresh && config_.train.start_from.empty() && config_.train.linear_probe)
      flops_.model += static_cast<double>(start_from_linear_probe(model_, *corpus_));
    return;
  }
  const MinorUpdate& update = *update_;
  if (fresh) refresh_router(update);
  const bool borrows = model_.spec().out_of_domain_label && config_.model.ood_ratio > 0;
  std::vector<Utterance> others;
  for (const Domain& domain : update.after.domains) {
    if (borrows && !update.trains(domain.name))
      std::ranges::copy(update.random_samples(domain.name), std::back_inserter(others));
  }
  const int64_t flops = frozen_trunk_.emplace(model_, int64_t{config_.train.reuse_megabytes} << 20)
                            .fill(corpus_->service, update.trained, others);
  if (fresh) flops_.model += static_cast<double>(flops);
}

void NluTask::refresh_router(const MinorUpdate& update) {
  if (!update.refreshes_router || update.retrains_classifier()) return;
  if (model_.spec().routes_by_statistics()) {
    flops_.router += static_cast<double>(fit_statistics(model_, corpus_->service, update.trained));
    return;
  }
  std::vector<Utterance> others;
  for (const std::string& domain : update.absent)
    std::ranges::copy(update.samples.at(domain), std::back_inserter(others));
  add_background(model_.spec(), update.samples, others);
  flops_.router += static_cast<double>(
      refit_head(model_, &corpus_->service, others, {config_.train.protection, update.trained}));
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

Json NluTask::state() const {
  return {{"data_order", data_order()},
          {"gates", balance_.state()},
          {"calibration", calibration_to_json(model_.spec().calibration)},
          {"flops", flops_.model},
          {"router_flops", flops_.router}};
}

void NluTask::restore(const Json& state, int64_t steps) {
  balance_.restore(state.at("gates"));
  flops_ = {state.value("flops", 0.0), state.value("router_flops", 0.0)};
  model_.calibrate(calibration_from_json(state.value("calibration", Json())));
  stream_.start_at(steps);
}

FrozenFiles NluTask::frozen_files() const {
  FrozenFiles files = loaded_;
  for (const Unit& unit : registry().units()) {
    if (needs_classifier() && is_of_classifier(unit))
      files.checksums.erase(weights_file(unit.name));
  }
  return files;
}

Task::Describer NluTask::describer() const {
  if (!corpus_->service.channel().is_root()) return {};
  const Samples& samples = update_ ? update_->samples : corpus_->statistics.samples;
  return [description = model_.description(), samples](const std::filesystem::path& folder) {
    write_samples(folder, samples);
    return description.write(folder);
  };
}

std::vector<std::string> NluTask::make_rank_batches(const NluStore& store, int64_t step) {
  const NluSpec& spec = model_.spec();
  const std::vector<Example> examples = batches_.make(store, step);

  int64_t flops = 0;
  for (const Example& example : examples)
    flops += encoder_flops(spec, example, update_.has_value()) +
             head_flops(spec, partition_.branches, example);
  std::vector<RankBatch> shares = partition_batch(examples, layout().placement(), partition_);
  for (RankBatch& share : shares) share.flops = flops;
  return wire::encode_each(shares);
}

DeviceBatch NluTask::next_device_batch() {
  const InPhase phase(Phase::kData);
  const auto share = wire::decode<RankBatch>(stream_.next());
  // A send may advance only while its reader is inside MPI. If that rank went on and blocked in the
  // GPU's driver, waiting for a peer that still waits for its batch, neither would ever return.
  if (!model_.device().is_cpu())
    corpus_->service.channel().barrier("the ranks to receive their batch");
  return stage(model_, share, frozen_trunk_ ? &*frozen_trunk_ : nullptr);
}

Contribution NluTask::accumulate(GradientReducer& reducer) {
  const DeviceBatch share = prefetched_ ? std::move(*prefetched_) : next_device_batch();
  prefetched_.reset();
  flops_.model += static_cast<double>(share.flops);
  tokens_.expert += share.expert_tokens;
  for (const DeviceMicroBatch& micro : share.micro_batches)
    tokens_.shared += micro.batch.packing->tokens();
  return accumulate_gradients(model_, share,
                              {config_.model.dropout, config_.train.slot_loss_weight,
                               config_.train.balance_loss_weight, label_smoothing_},
                              balance_, reducer);
}

void NluTask::prefetch() {
  if (!prefetched_ && !stream_.ended()) prefetched_ = next_device_batch();
}

std::vector<Example> NluTask::global_batch(int64_t step) {
  return corpus_->service.submit([&](const NluStore& store) { return batches_.make(store, step); })
      .get();
}

void NluTask::go_back_to(const std::filesystem::path& folder) {
  model_.calibrate(NluDescription::read(folder).spec.calibration);
  load_units(registry(), folder, [](const Unit& unit) { return unit.trainable || unit.refitted; });
}

std::optional<Scores> NluTask::evaluate_dev() {
  // The shared layers have moved since the last time.
  if (fits_router_each_epoch())
    flops_.router += static_cast<double>(fit_statistics(model_, corpus_->service, {}));
  // An update must not change what the other domains reject.
  const bool calibrates = !update_ && !model_.spec().is_classifier();
  if (calibrates) model_.calibrate(std::nullopt);
  std::vector<Evidence> evidence;
  Scores scores = evaluate(model_, corpus_->service,
                           {.split = Split::kDev,
                            .domains = update_ ? update_->trained : std::vector<std::string>(),
                            .evidence = &evidence});
  if (calibrates) calibrate(evidence);
  // Epochs are compared by their numbers of right rows, which are all in scope.
  scores.count = std::ssize(evidence);
  corpus_->service.channel().sum({&scores.count, 1}, "the rows in scope");
  if (scores.count == 0) return std::nullopt;
  return scores;
}

void NluTask::calibrate(const std::vector<Evidence>& of_dev) {
  Channel& channel = corpus_->service.channel();
  const auto of_all_ranks = [&](const std::vector<Evidence>& own) {
    std::vector<Evidence> all;
    for (const std::vector<Evidence>& of_rank : channel.all_gather(own, "the confidences"))
      all.insert(all.end(), of_rank.begin(), of_rank.end());
    return all;
  };
  std::vector<Evidence> held_out = of_all_ranks(of_dev);
  std::vector<Evidence> trained;
  if (held_out.size() < kRowsToCalibrate && model_.spec().router == RouterKind::kIntents) {
    const std::vector<std::string> texts = corpus_->service.share(
        "some texts",
        [](const NluStore& store) { return training_texts(store, kRowsToCalibrate / 2); });
    for (const Prediction& one : predict(model_, own_part(std::span(texts), layout().world())))
      trained.push_back(Evidence::of(one, true));
    trained = of_all_ranks(trained);
  }
  Calibration fit = fit_calibration(std::move(held_out), trained);
  if (model_.spec().router == RouterKind::kIntents)
    fit.longest_row = model_.network().router().row_lengths().max().item<double>();
  model_.calibrate(fit);
}

}  // namespace modex
