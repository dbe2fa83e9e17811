#include "run/nlu/classifier.h"

#include "checkpoint/identity.h"
#include "checkpoint/manager.h"
#include "config/load.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/signals.h"
#include "models/nlu/architecture.h"

namespace modex {
namespace {

/// Without what only the other units depend on, so that more runs can share it.
RunConfig config_of_classifier(RunConfig config) {
  config.model = {.architecture = Architecture::kClassifier,
                  .encoder = config.model.encoder,
                  .router = RouterKind::kClassifier,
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

std::string classifier_name(const RunConfig& config, const NluCorpus& corpus,
                            const TokenizerSpec& tokenizer) {
  const Json identity = {result_settings(config), corpus.summary.fingerprint,
                         sha256(tokenizer.vocabulary)};
  return sha256(identity.dump()).substr(0, 16);
}

/// False if the job has to stop first. Rank 0 keeps the others informed, so no wait times out.
bool wait_for_turn(const RunContext& run, const TrainConfig& config, std::optional<FileLock>& lock,
                   Channel& channel) {
  for (bool first = true;; first = false) {
    if (channel.from_root("the classifier's lock", [&] { return lock && lock->acquire(0.5); }))
      return true;
    if (first && channel.is_root()) note("waiting for another job to train the domain classifier");
    const bool late =
        config.stop_after_minutes > 0 && run.clock.seconds() >= 60 * config.stop_after_minutes;
    int64_t stopping = stop_signalled() || late ? 1 : 0;
    channel.sum({&stopping, 1}, "the ranks to agree on stopping");
    if (stopping > 0) return false;
  }
}

}  // namespace

int provide_classifier(const RunContext& run, const NluJob& job, const std::string& pretrained,
                       NluTask& task) {
  Channel& channel = job.corpus->service.channel();
  RunConfig config = config_of_classifier(job.classifier_config.value_or(job.config));
  config.precision = run.runtime->precision();
  const NluDescription model{classifier_spec(task.model().spec()),
                             task.model().description().tokenizer};
  const fs::path shared = config.train.classifiers.empty() ? RunFiles(job.out).classifiers()
                                                           : fs::path(config.train.classifiers);
  const fs::path out = shared / classifier_name(config, *job.corpus, model.tokenizer);

  std::optional<FileLock> turn;
  if (channel.is_root()) turn.emplace(out / ".turn");
  if (!wait_for_turn(run, config.train, turn, channel)) return kStoppedStatus;
  if (channel.is_root()) note("the domain classifier, in " + out.string());
  const auto folder = open_run_folder(channel, out, config);
  const auto plan = [&](const RunConfig& /*config*/) {
    return NluInitialization{model, pretrained};
  };
  if (const int status = run_job(run, {{config, out}, job.corpus, plan}, folder.get()); status != 0)
    return status;

  const CheckpointManager checkpoints(out);
  const double flops = channel.from_root("the classifier's summary", [&] {
    fs::remove_all(checkpoints.folder());
    return read_json(folder->files().summary(), [](const Json& summary) {
      return summary.at("cost").at("training_flops").get<double>();
    });
  });
  check_same_model(channel, checkpoints.model());
  task.adopt_classifier(checkpoints.model(), flops);
  if (channel.is_root()) note("the rest of the model, in " + job.out.string());
  return 0;
}

}  // namespace modex
