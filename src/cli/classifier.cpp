#include "cli/classifier.h"

#include "checkpoint/shelf.h"
#include "cli/config.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/signals.h"
#include "models/nlu/architecture.h"

namespace modex {
namespace {

/// Without what only the other units depend on, so that more runs can share it.
RunConfig config_of_classifier(RunConfig config) {
  config.model = {.architecture = ModelSpec::kClassifier,
                  .encoder = config.model.encoder,
                  .router = ModelSpec::kClassifier,
                  .dropout = config.model.dropout,
                  .ood_ratio = 0,
                  .scratch = config.model.scratch};
  const TrainConfig usual;
  config.train.expert_lr_scale = usual.expert_lr_scale;
  config.train.slot_loss_weight = usual.slot_loss_weight;
  config.train.balance_loss_weight = usual.balance_loss_weight;
  config.train.protection = usual.protection;
  config.train.stop_after_steps = 0;
  config.facts.clear();
  return config;
}

std::string name_of(const RunConfig& config, const Corpus& corpus, const TokenizerSpec& tokenizer) {
  Settings settings = result_settings(config);
  // No classifier reads these, and those trained before they existed must keep their names.
  for (const char* key : {"model.rank", "train.protection"}) settings.erase(key);
  const Json identity = {settings, corpus.summary.fingerprint, sha256(tokenizer.vocabulary)};
  return sha256(identity.dump()).substr(0, 16);
}

/// False if the job has to stop first. Rank 0 keeps the others informed, so no wait times out.
bool wait_for_turn(const Workplace& place, const TrainConfig& config,
                   std::optional<FileLock>& lock) {
  Channel& channel = place.corpus->service.channel();
  for (bool first = true;; first = false) {
    if (channel.from_root("the classifier's lock", [&] { return lock && lock->acquire(0.5); }))
      return true;
    if (first && channel.is_root()) note("waiting for another job to train the domain classifier");
    const bool late =
        config.stop_after_minutes > 0 && place.clock.seconds() >= 60 * config.stop_after_minutes;
    int64_t stopping = stop_signalled() || late ? 1 : 0;
    channel.sum({&stopping, 1}, "the ranks to agree on stopping");
    if (stopping > 0) return false;
  }
}

}  // namespace

int provide_classifier(const Workplace& place, const Job& job, const std::string& pretrained,
                       NluTask& task) {
  Channel& channel = place.corpus->service.channel();
  const RunConfig config = config_of_classifier(job.classifier_config.value_or(job.config));
  const ModelDescription model{classifier_spec(task.model().spec()),
                               task.model().description().tokenizer};
  const fs::path shared = config.train.classifiers.empty() ? job.out / "classifiers"
                                                           : fs::path(config.train.classifiers);
  const fs::path out = shared / name_of(config, *place.corpus, model.tokenizer);

  std::optional<FileLock> turn;
  if (channel.is_root()) turn.emplace(out / ".turn");
  if (!wait_for_turn(place, config.train, turn)) return kStoppedStatus;
  if (channel.is_root()) note("the domain classifier, in " + out.string());
  const auto folder = open_run_folder(channel, out, config);
  const auto plan = [&](const RunConfig& /*config*/) { return Blueprint{model, pretrained}; };
  if (const int status = run_job(place, {config, out, plan}, folder.get()); status != 0)
    return status;

  const Shelf shelf(out);
  const double flops = channel.from_root("the classifier's summary", [&] {
    fs::remove_all(shelf.folder());
    return read_json(folder->summary_file(), [](const Json& summary) {
      return summary.at("cost").at("training_flops").get<double>();
    });
  });
  task.adopt_classifier(shelf.model(), flops);
  if (channel.is_root()) note("the rest of the model, in " + job.out.string());
  return 0;
}

}  // namespace modex
