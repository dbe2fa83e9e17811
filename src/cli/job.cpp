#include "cli/job.h"

#include <iostream>

#include "checkpoint/mend.h"
#include "checkpoint/record.h"
#include "cli/classifier.h"
#include "cli/config.h"
#include "core/log.h"
#include "core/signals.h"
#include "report/metrics_log.h"
#include "report/pages.h"
#include "report/progress_table.h"
#include "report/scores_format.h"
#include "report/tensorboard.h"
#include "train/assessment.h"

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
  if (spec.heads_per_domain && !spec.is_classifier()) note("router: " + spec.router);
  if (!spec.gates.empty()) note("gates:  " + spec.describe_gates());
  note("layout: " + runtime.describe());
  if (rows[Split::kDev] == 0)
    note("warning: there is no dev split, so the last epoch's model is kept");
}

/// The run's last whole checkpoint, or nothing.
std::string own_checkpoint(const Workplace& place, const Job& job, const Shelf& shelf) {
  const RunConfig& config = job.config;
  Channel& channel = place.corpus->service.channel();
  try {
    return shelf.find_newest_whole(channel);
  } catch (const AllDamaged& error) {
    if (config.model.encoder == "scratch" && config.train.start_from.empty()) throw;
    if (channel.is_root())
      note(std::format("warning: {}\nfirst trying to restore the frozen weights from their source",
                       error.what()));
  }
  mend_frozen_files(
      shelf, NluTask(config, *place.corpus, place.runtime->site(), job.plan(config)).registry(),
      channel);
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
  TensorBoardLog events(folder->tensorboard_folder(), folder->metrics_file());
  ProgressTable table(config.train.epochs * task.steps_per_epoch());
  return run_training(task, config, shelf, std::array<Reporter*, 3>{&log, &events, &table}, job);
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

void write_results(const Job& job, const RunFolder& folder, const Outcome& outcome,
                   Assessment results, double seconds) {
  if (outcome.reason == Reason::kNoGain)
    note(std::format("stopped early: no gain on dev in {} epochs", job.config.train.patience));
  note(std::format("the model of epoch {} is in {}", outcome.progress.best_epoch,
                   Shelf(job.out).model().string()));
  results.summary["seconds"] = seconds;
  results.summary.update(job.notes);
  write_json(folder.evaluation_file(), results.evaluation);
  write_json(folder.summary_file(), results.summary);  // This marks the run as finished.
  write_run_report(job.out);
}

int train_to_end(const Workplace& place, const Job& job, const RunFolder* folder, NluTask& task) {
  const TrainConfig& train = job.config.train;
  if (folder != nullptr) announce(task, *place.corpus, *place.runtime);
  if (folder != nullptr && !train.start_from.empty())
    note(std::format("{} from {}", train.resuming ? "resuming" : "starting", train.start_from));
  const Shelf shelf(job.out);
  const Outcome outcome = train_and_report(task, job.config, shelf, folder, place.clock);
  if (!outcome.finished()) {
    if (folder != nullptr) {
      write_run_report(job.out);
      if (outcome.progress.best_epoch == 0 && task.fits_router_each_epoch())
        note("warning: this router is fitted after each epoch, so the model cannot route yet");
      announce_stop(outcome, shelf);
    }
    return outcome.reason == Reason::kStepLimit ? 0 : kStoppedStatus;
  }
  Assessment results = assess(task, *place.corpus, job.config, outcome.progress, shelf);
  if (folder != nullptr)
    write_results(job, *folder, outcome, std::move(results), place.clock.seconds());
  return 0;
}

}  // namespace

Job major_job(const RunConfig& config, const std::filesystem::path& out, Corpus& corpus) {
  return {config, out, [&corpus, settings = settings_to_keep(config)](const RunConfig& started) {
            Blueprint blueprint = find_blueprint(started, corpus, Weights::kNeeded);
            blueprint.model.settings = settings;
            return blueprint;
          }};
}

std::unique_ptr<RunFolder> open_run_folder(Channel& channel, const std::filesystem::path& out,
                                           const RunConfig& config) {
  return channel.is_root() ? std::make_unique<RunFolder>(out, config) : nullptr;
}

int run_job(const Workplace& place, Job job, RunFolder* folder) {
  RunConfig& config = job.config;
  Channel& channel = place.session->world().channel();
  if (folder != nullptr) folder->check_data(*place.corpus);
  if (channel.from_root("the run folder", [&] { return folder->finished(); })) {
    if (folder != nullptr) note(std::format("{} has finished already", job.out.string()));
    return 0;
  }

  const bool has_run = channel.from_root("the run folder", [&] { return folder->has_run(); });
  // Nothing is left to download, though a large checkpoint may take longer than any step.
  if (has_run)
    place.session->set_timeout(
        std::max(config.parallel.timeout_seconds, ParallelConfig{}.timeout_seconds));
  choose_start(config.train, has_run ? own_checkpoint(place, job, Shelf(job.out)) : "", channel);
  const Blueprint blueprint = job.plan(config);
  NluTask task(config, *place.corpus, place.runtime->site(), blueprint);
  // Every rank is ready after this, so a mistake in the inputs leaves no run behind.
  check_room_to_save(config.checkpoint, task, channel);
  defer_stop_signals();
  if (folder != nullptr) folder->claim(*place.corpus, config.train.resuming);
  channel.barrier("the run folder");
  place.session->set_timeout(config.parallel.timeout_seconds);
  if (task.needs_classifier()) {
    if (const int status = provide_classifier(place, job, blueprint.pretrained, task); status != 0)
      return status;
  }
  return train_to_end(place, job, folder, task);
}

void print_scores(const RunFolder* folder) {
  if (folder == nullptr || !std::filesystem::exists(folder->summary_file())) return;
  read_json(folder->summary_file(), [](const Json& summary) {
    for (const char* split : {"dev", "test"}) {
      if (summary.contains(split))
        std::cout << scores_to_text(split, scores_from_json(summary[split]));
    }
  });
}

}  // namespace modex
