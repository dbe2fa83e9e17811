#include "run/stages.h"

#include "checkpoint/identity.h"
#include "checkpoint/record.h"
#include "checkpoint/repair.h"
#include "config/load.h"
#include "core/format.h"
#include "core/io/permissions.h"
#include "core/log.h"
#include "core/signals.h"
#include "data/import_log.h"
#include "parallel/consensus.h"
#include "report/metrics_log.h"
#include "report/progress_table.h"
#include "report/scores_format.h"
#include "report/task_report.h"
#include "report/tensorboard.h"
#include "run/reports.h"

namespace modex {
namespace {

using Reason = Outcome::Reason;

/// The run's last whole checkpoint, or nothing.
std::string own_checkpoint(const CheckpointManager& checkpoints, Channel& channel,
                           const std::function<void(const Repair&)>& start_afresh) {
  try {
    return checkpoints.find_newest_whole(channel);
  } catch (const AllDamaged& error) {
    if (!start_afresh) throw;
    if (channel.is_root())
      note(format_text("warning: {}\nfirst trying to restore the frozen weights from their source",
                       error.what()));
  }
  start_afresh(
      [&](const Task& task) { repair_frozen_files(checkpoints, task.registry(), channel); });
  return checkpoints.find_newest_whole(channel);
}

Outcome train_and_report(Task& task, const RunConfig& config, const CheckpointManager& checkpoints,
                         const RunFolder* folder, Stopwatch job) {
  if (folder == nullptr) return run_training(task, config, checkpoints, {}, job);
  MetricsLog log(folder->files().metrics());
  TensorBoardLog events(folder->files().tensorboard(), folder->files().metrics());
  ProgressTable table(config.train.epochs * task.steps_per_epoch(),
                      task_spec(config.task).report->rate_unit);
  return run_training(task, config, checkpoints, std::array<Reporter*, 3>{&log, &events, &table},
                      job);
}

void announce_stop(const Outcome& outcome, const CheckpointManager& checkpoints) {
  const Progress& at = outcome.progress;
  const char* cause = outcome.reason == Reason::kSignal      ? " on a signal"
                      : outcome.reason == Reason::kTimeLimit ? " as its time is up"
                                                             : "";
  note(format_text("stopped after step {}{}; the model of {} is in {}", at.steps, cause,
                   at.best_epoch > 0 ? format_text("epoch {}", at.best_epoch) : "that step",
                   checkpoints.model().string()));
  note(format_text("saved {}; the same command{} resumes it",
                   checkpoints.checkpoint(at.steps).string(),
                   outcome.reason == Reason::kStepLimit ? ", with a later stop or none," : ""));
}

void write_results(const Job& job, const RunFolder& folder, const Outcome& outcome,
                   Assessment results, double seconds) {
  if (outcome.reason == Reason::kNoGain)
    note(format_text("stopped early: no gain on dev in {} epochs", job.config.train.patience));
  note(format_text("the model of epoch {} is in {}", outcome.progress.best_epoch,
                   CheckpointManager(job.out).model().string()));
  results.summary["seconds"] = seconds;
  results.summary.update(job.notes);
  write_json(folder.files().evaluation(), results.evaluation);
  write_json(folder.files().summary(), results.summary);  // This marks the run as finished.
  write_run_report(job.out);
}

}  // namespace

RunConfig share_config(Channel& channel, const std::function<RunConfig()>& load) {
  const std::vector<std::string> texts = channel.from_root("the config", [&] {
    std::vector<std::string> names_and_values;
    for (const auto& [name, value] : all_settings(load()))
      names_and_values.insert(names_and_values.end(), {name, value});
    return names_and_values;
  });
  Settings settings;
  for (size_t i = 0; i < texts.size(); i += 2) settings[texts[i]] = texts[i + 1];
  return with_settings(settings);
}

std::unique_ptr<RunFolder> open_run_folder(Channel& channel, const std::filesystem::path& out,
                                           const RunConfig& config) {
  return channel.is_root() ? std::make_unique<RunFolder>(out, config) : nullptr;
}

RunConfig with_recorded_precision(Channel& channel, RunConfig config,
                                  const std::filesystem::path& out) {
  if (config.precision != Precision::kAuto) return config;
  config.precision = named<Precision>(
      channel.from_root("the run folder", [&] { return name_of(recorded_precision(out)); }));
  return config;
}

bool has_finished(const RunContext& run, const std::filesystem::path& out, const DataIdentity& data,
                  const RunFolder* folder) {
  if (folder != nullptr) folder->check_data(data);
  const bool finished = run.session->world().channel().from_root(
      "the run folder", [&] { return folder->finished(); });
  if (finished && folder != nullptr) note(format_text("{} has finished already", out.string()));
  return finished;
}

void settle_schedule(const RunContext& run, TrainConfig& train, int64_t rows, RunFolder* folder) {
  const std::vector<int> sizes = run.session->world().channel().from_root("the schedule", [&] {
    const TrainConfig& settled = folder->settle_schedule(rows);
    return std::vector{settled.epochs, settled.batch_size};
  });
  train.epochs = sizes[0];
  train.batch_size = sizes[1];
}

void find_start(const RunContext& run, RunConfig& config, const std::filesystem::path& out,
                const RunFolder* folder, const std::function<void(const Repair&)>& start_afresh) {
  Channel& channel = run.session->world().channel();
  std::string own;
  if (channel.from_root("the run folder", [&] { return folder->has_run(); })) {
    check_folder_is_shared(channel, out);  // Or sound checkpoints would be taken for damaged.
    // Nothing is left to download, though a large checkpoint may take longer than any step.
    run.session->set_timeout(
        std::max(config.parallel.timeout_seconds, ParallelConfig{}.timeout_seconds));
    own = own_checkpoint(CheckpointManager(out), run.runtime->context().world->channel(),
                         start_afresh);
  }
  TrainConfig& train = config.train;
  train.resuming = !own.empty();
  if (train.resuming) {
    train.start_from = own;
    return;
  }
  if (train.start_from.empty()) return;
  check_same_model(channel, train.start_from);
  if (!CheckpointRecord::is_in(train.start_from)) return;
  if (const std::string damage = find_damage(train.start_from, channel); !damage.empty())
    throw InputError("train.start_from: {}", damage);
}

void check_room_to_save(const RunContext& run, CheckpointConfig& config, bool has_room) {
  Channel& channel = run.session->world().channel();
  int64_t crowded = has_room ? 0 : 1;
  channel.sum({&crowded, 1}, "the ranks to load the model");
  if (crowded == 0 || !config.background) return;
  config.background = false;
  if (channel.is_root())
    note("warning: memory has no room for a copy of the model, so training waits for each save");
}

void claim_run(const RunContext& run, const Job& job, const DataIdentity& data, RunFolder* folder) {
  const RunConfig& config = job.config;
  Channel& channel = run.session->world().channel();
  // Only rank 0 has read the source, and each rank has read only its part of a model.
  for (const Audience audience :
       channel.all_gather(current_audience(), "the ranks to load the model"))
    narrow_audience(audience);
  defer_stop_signals();
  if (folder != nullptr) folder->reserve();
  channel.barrier("the run folder");
  check_folder_is_shared(channel, job.out);
  if (folder != nullptr) folder->claim(data, run.runtime->precision(), config.train.resuming);
  channel.barrier("the run folder");
  run.session->set_timeout(config.parallel.timeout_seconds);
}

int train_to_end(const RunContext& run, const Job& job, const RunFolder* folder, Task& task,
                 const std::function<Assessment(const Progress&)>& assess,
                 const std::function<void(const Progress&)>& on_stop) {
  const TrainConfig& train = job.config.train;
  if (folder != nullptr && !train.start_from.empty())
    note(format_text("{} from {}", train.resuming ? "resuming" : "starting", train.start_from));
  if (folder != nullptr) {
    note(format_text("steps:  {} of {}, in batches of {}", count_of(train.epochs, "epoch"),
                     count_of(task.steps_per_epoch(), "step"), train.batch_size));
  }
  const CheckpointManager checkpoints(job.out);
  const Outcome outcome = train_and_report(task, job.config, checkpoints, folder, run.clock);
  if (!outcome.finished()) {
    if (folder != nullptr) {
      write_run_report(job.out);
      if (on_stop) on_stop(outcome.progress);
      announce_stop(outcome, checkpoints);
    }
    return outcome.reason == Reason::kStepLimit ? 0 : kStoppedStatus;
  }
  Assessment results = assess(outcome.progress);
  if (folder != nullptr)
    write_results(job, *folder, outcome, std::move(results), run.clock.seconds());
  return 0;
}

void warn_if_at_chance(double accuracy, double commonest) {
  constexpr double kLeastGain = 0.1;  // As a share of the mistakes that guessing makes.
  if (accuracy >= commonest + (kLeastGain * (1 - commonest)) || commonest == 1) return;
  note(format_text(
      "warning: the model is at chance: it gets {:.1f}% of the labels right, and always guessing "
      "the commonest would get {:.1f}%. Check the labels, the learning rate and the number of "
      "steps",
      100 * accuracy, 100 * commonest));
}

Json extent_of_run(const Task& task, const Progress& progress) {
  return {{"steps", progress.steps},
          {"epochs", progress.epochs},
          {"best_epoch", progress.best_epoch},
          {"parameters", task.registry().parameter_count()},
          {"ranks", task.layout().world().size()}};
}

void print_scores(const RunFolder* folder, TaskKind task, std::ostream& out) {
  if (folder == nullptr || !folder->files().finished()) return;
  read_json(folder->files().summary(), [&](const Json& summary) {
    for (const char* split : {"dev", "test"}) {
      if (summary.contains(split))
        out << scores_to_text(split, scores_from_json(summary[split]),
                              task_spec(task).report->rows);
    }
  });
}

}  // namespace modex
