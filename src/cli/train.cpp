#include <iostream>

#include "checkpoint/mend.h"
#include "checkpoint/record.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/run_folder.h"
#include "cli/runtime.h"
#include "core/log.h"
#include "core/signals.h"
#include "report/metrics_log.h"
#include "report/progress_table.h"
#include "report/scores_format.h"
#include "train/loop.h"
#include "train/nlu_task.h"

namespace modex {
namespace {

using Reason = Outcome::Reason;

void announce(const NluTask& task, const Corpus& corpus, const Runtime& runtime) {
  const ModelSpec& spec = task.model().spec();
  const PerSplit<int64_t>& rows = corpus.summary.rows;

  note(std::format("data:   {} train, {} dev and {} test utterances in {} domains",
                   rows[Split::kTrain], rows[Split::kDev], rows[Split::kTest],
                   spec.domains.size()));
  note(std::format("model:  {} on {}, {:.1f}M parameters, experts in {} of {} layers",
                   spec.architecture, spec.encoder_name,
                   static_cast<double>(task.registry().parameter_count()) / 1e6,
                   spec.expert_layers(), spec.encoder.layers));
  if (!spec.gates.empty()) note("gates:  " + spec.describe_gates());
  note("layout: " + runtime.describe());
  if (rows[Split::kDev] == 0)
    note("warning: there is no dev split, so the last epoch's model is kept");
}

/// The run's last whole checkpoint, or nothing.
std::string own_checkpoint(const RunConfig& config, Corpus& corpus, const Site& site,
                           const Shelf& shelf) {
  Channel& channel = corpus.service.channel();
  try {
    return shelf.find_newest_whole(channel);
  } catch (const AllDamaged& error) {
    if (config.model.encoder == "scratch" && config.train.start_from.empty()) throw;
    if (channel.is_root())
      note(std::format("warning: {}\nfirst trying to restore the frozen weights from their source",
                       error.what()));
  }
  mend_frozen_files(shelf, NluTask(config, corpus, site).registry(), channel);
  return shelf.find_newest_whole(channel);
}

void choose_start(TrainConfig& config, const std::string& own, Channel& channel) {
  config.resuming = !own.empty();
  if (config.resuming) {
    config.start_from = own;
  } else if (CheckpointRecord::is_in(config.start_from)) {
    if (const std::string damage = find_damage(config.start_from, channel); !damage.empty())
      throw InputError("train.start_from: {}", damage);
  }
}

void check_room_to_save(CheckpointConfig& config, const NluTask& task, Channel& channel) {
  int64_t crowded = task.model().has_room_for_snapshots() ? 0 : 1;
  channel.sum({&crowded, 1}, "the ranks to load the model");
  if (crowded == 0 || !config.background) return;
  config.background = false;
  if (channel.is_root())
    note("warning: memory has no room for a copy of the model, so training waits for each save");
}

Outcome train_and_report(NluTask& task, const RunConfig& config, const Shelf& shelf,
                         const RunFolder* folder, Stopwatch job) {
  if (folder == nullptr) return run_training(task, config, shelf, {}, job);
  MetricsLog log(folder->metrics_file());
  ProgressTable table(config.train.epochs * task.steps_per_epoch());
  return run_training(task, config, shelf, std::array<Reporter*, 2>{&log, &table}, job);
}

void announce_stop(const Outcome& outcome, const Shelf& shelf) {
  const Progress& at = outcome.progress;
  const char* cause = outcome.reason == Reason::kSignal      ? " on a signal"
                      : outcome.reason == Reason::kTimeLimit ? " as its time is up"
                                                             : "";
  note(std::format("stopped after step {}{}; the model of {} is in {}", at.steps, cause,
                   at.best_epoch > 0 ? std::format("epoch {}", at.best_epoch) : "that step",
                   shelf.model().string()));
  note(std::format("saved {}; the same command{} resumes it", shelf.checkpoint(at.steps).string(),
                   outcome.reason == Reason::kStepLimit ? ", with a later stop or none," : ""));
}

Json summary_of(const NluTask& task, const Progress& progress, const std::optional<Scores>& test,
                double seconds) {
  Json summary = {{"steps", progress.steps},
                  {"epochs", progress.epochs},
                  {"best_epoch", progress.best_epoch},
                  {"parameters", task.registry().parameter_count()},
                  {"ranks", task.layout().world().size()},
                  {"seconds", seconds}};
  if (progress.best_dev) summary["dev"] = scores_to_json(*progress.best_dev);
  if (test) summary["test"] = scores_to_json(*test);
  return summary;
}

void print_scores(const RunFolder& folder) {
  read_json(folder.summary_file(), [](const Json& summary) {
    for (const char* split : {"dev", "test"}) {
      if (summary.contains(split))
        std::cout << scores_to_text(split, scores_from_json(summary[split]));
    }
  });
}

}  // namespace

int run_train(MpiSession& session, const TrainArguments& arguments) {
  const Stopwatch job;
  Channel& channel = session.world().channel();
  RunConfig config = share_config(channel, arguments.config, arguments.overrides);
  const auto folder =
      channel.is_root() ? std::make_unique<RunFolder>(arguments.out, config) : nullptr;
  const Runtime runtime(session, config);
  Corpus corpus(config.data, runtime.site().world->channel());
  if (folder) folder->check_data(corpus);
  if (channel.from_root("the run folder", [&] { return folder->finished(); })) {
    if (folder) note(std::format("{} has finished already", arguments.out));
    if (folder) print_scores(*folder);
    return 0;
  }

  const Shelf shelf(arguments.out);
  const bool has_run = channel.from_root("the run folder", [&] { return folder->has_run(); });
  // Nothing is left to download, though a large checkpoint may take longer than any step.
  if (has_run)
    session.set_timeout(
        std::max(config.parallel.timeout_seconds, ParallelConfig{}.timeout_seconds));
  choose_start(config.train, has_run ? own_checkpoint(config, corpus, runtime.site(), shelf) : "",
               channel);
  NluTask task(config, corpus, runtime.site());
  // Every rank is ready after this, so a mistake in the inputs leaves no run behind.
  check_room_to_save(config.checkpoint, task, channel);
  defer_stop_signals();
  if (folder) folder->claim(corpus, config.train.resuming);
  channel.barrier("the run folder");
  session.set_timeout(config.parallel.timeout_seconds);
  if (folder) announce(task, corpus, runtime);
  if (folder && !config.train.start_from.empty())
    note(std::format("{} from {}", config.train.resuming ? "resuming" : "starting",
                     config.train.start_from));

  const Outcome outcome = train_and_report(task, config, shelf, folder.get(), job);
  if (!outcome.finished()) {
    if (folder) announce_stop(outcome, shelf);
    return outcome.reason == Reason::kStepLimit ? 0 : kStoppedStatus;
  }
  const std::optional<Scores> test = task.test_model(shelf.model());
  if (!folder) return 0;
  if (outcome.reason == Reason::kNoGain)
    note(std::format("stopped early: no gain on dev in {} epochs", config.train.patience));
  note(std::format("the model of epoch {} is in {}", outcome.progress.best_epoch,
                   shelf.model().string()));
  write_json(folder->summary_file(), summary_of(task, outcome.progress, test, job.seconds()));
  print_scores(*folder);
  return 0;
}

}  // namespace modex
