#include "train/nli/task.h"

#include <ATen/ops/scalar_tensor.h>

#include "checkpoint/model_files.h"
#include "core/format.h"
#include "core/log.h"
#include "data/nli/import.h"
#include "data/service/readers.h"
#include "train/nli/clusters.h"
#include "train/nli/evaluate.h"

namespace modex {
namespace {

constexpr double kCollapsedShare = 0.99;

NliService open_nli_service(const DataConfig& config, Channel& channel) {
  const std::string store = channel.from_root(
      "the data", [&] { return std::filesystem::absolute(nli_store_for(config)).string(); });
  return {channel, choose_readers(config.readers, channel, store), store, config.pairs};
}

/// The test split is read only once.
PerSplit<EncodedSplit> encoded_splits(const NliModel& model, const NliSummary& data,
                                      int megabytes) {
  const int64_t bytes = int64_t{megabytes} << 20;
  return {{EncodedSplit(model, data, Split::kTrain, bytes / 4 * 3),
           EncodedSplit(model, data, Split::kDev, bytes / 4),
           EncodedSplit(model, data, Split::kTest, 0)}};
}

}  // namespace

OnGradients reduce_from_trunk(GradientReducer& reducer) {
  return [&reducer](const Unit& unit) {
    reducer.complete_experts({});
    reducer.complete_from(unit);
  };
}

NliCorpus::NliCorpus(const RunConfig& config, Channel& channel)
    : service(open_nli_service(config.data, channel)), summary(service.summary()) {
  if (summary.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config.data.path);
  for (const Split split : kSplits) check_signatures(config.routing, summary, split);
}

NliTask::NliTask(const RunConfig& config, NliCorpus& corpus, const DeviceContext& context)
    : NliTask(config, corpus, context,
              config.train.start_from.empty()
                  ? plan_nli_model(config, corpus.service, Weights::kNeeded)
                  : NliInitialization{NliDescription::read(config.train.start_from)}) {}

NliTask::NliTask(const RunConfig& config, NliCorpus& corpus, const DeviceContext& context,
                 NliInitialization initialization)
    : config_(config),
      corpus_(&corpus),
      model_(std::move(initialization.description), context, all_units, config.train.batch_size),
      reinforcement_(model_.network(), corpus.service.channel(), config.model.dropout),
      rows_(encoded_splits(model_, corpus.summary, config.train.reuse_megabytes)),
      batches_(rows_[Split::kTrain], config.train, config.seed),
      stream_(corpus.service, Channel::Topic::kTraining, total_steps(),
              [this, ranks = context.world->size()](const NliStore& store, int64_t step) {
                return scatter_pairs(batches_.make(store, step), ranks);
              }) {
  if (!config.train.start_from.empty()) {
    load_units(registry(), config.train.start_from);
    return;
  }
  set_first_weights(model_, initialization, config.seed);
  if (model_.spec().clusters_offline())
    fit_clusters(model_, corpus.service, rows_[Split::kTrain], config.seed);
}

// The host's sums all come before the first reduction on the device, so neither waits on the other.
Contribution NliTask::accumulate(GradientReducer& reducer) {
  const auto own = wire::decode<std::vector<EncodedPair>>(stream_.next());
  const int64_t examples = batches_.size_of(steps_);
  const double loss =
      reinforcement_.step(own, examples, epsilon_at(model_.spec().routing, steps_, total_steps()),
                          reduce_from_trunk(reducer));
  ++steps_;
  return {at::scalar_tensor(loss, at::device(model_.network().device()).dtype(at::kDouble)),
          examples};
}

std::vector<EncodedPair> NliTask::global_batch(int64_t step) {
  return corpus_->service.submit([&](const NliStore& store) { return batches_.make(store, step); })
      .get();
}

NliTally NliTask::evaluate(Split split) {
  return evaluate_nli(model_, corpus_->service, rows_[split]);
}

bool NliTask::has_collapsed(const NliTally& tally) const {
  const NliSpec& spec = model_.spec();
  // One table for all examples can only ever choose one path.
  const bool could_differ =
      spec.routing.clusters > 1 || spec.routing.storage != PolicyStorage::kTable;
  return spec.routing.is_routed() && spec.routing.actions() > 1 && could_differ &&
         tally.top_path_share() >= kCollapsedShare;
}

std::optional<Scores> NliTask::evaluate_dev() {
  if (corpus_->summary.rows[Split::kDev] == 0) return std::nullopt;
  const NliTally tally = evaluate(Split::kDev);
  const bool had_collapsed = std::exchange(collapsed_, has_collapsed(tally));
  if (collapsed_ && !had_collapsed && corpus_->service.channel().is_root()) {
    note(
        format_text("warning: routing has collapsed: {:.1f}% of the dev pairs take one path; if it "
                    "lasts, {}",
                    100 * tally.top_path_share(),
                    config_.routing.has_fixed_paths() ? "raise routing.balance"
                                                      : "lower routing.collaboration"));
  }
  return tally.scores();
}

FrozenFiles NliTask::frozen_files() const {
  const std::string& folder = config_.train.start_from;
  return folder.empty() ? FrozenFiles{} : FrozenFiles{folder, Manifest::read(folder).files};
}

Task::Describer NliTask::describer() const {
  if (!corpus_->service.channel().is_root()) return {};
  return [description = model_.description()](const std::filesystem::path& folder) {
    return description.write(folder);
  };
}

void NliTask::restore(const Json& state, int64_t steps) {
  reinforcement_.restore(state);
  steps_ = steps;
  stream_.start_at(steps);
}

}  // namespace modex
