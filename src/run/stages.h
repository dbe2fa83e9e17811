#pragma once

#include <functional>
#include <memory>

#include "core/json.h"
#include "run/run_folder.h"
#include "run/runtime.h"
#include "run/tasks.h"
#include "train/loop.h"

// What a run of any task goes through, in this order. All ranks call these together.
namespace modex {

struct Job {
  RunConfig config;
  std::filesystem::path out;
  /// Further keys for summary.json.
  Json notes = Json::object();
};

/// What is known of a finished run. It is whole only on rank 0.
struct Assessment {
  Json summary;
  Json evaluation;
};

/// Loads on rank 0 and hands the result to all ranks, whose own views of the file might differ.
RunConfig share_config(Channel& channel, const std::function<RunConfig()>& load);

/// Null except on rank 0.
std::unique_ptr<RunFolder> open_run_folder(Channel& channel, const std::filesystem::path& out,
                                           const RunConfig& config);

/// A resumed run keeps its own precision, whatever `auto` would choose on this hardware.
RunConfig with_recorded_precision(Channel& channel, RunConfig config,
                                  const std::filesystem::path& out);

/// It also checks that the run is on this data.
bool has_finished(const RunContext& run, const std::filesystem::path& out, const DataIdentity& data,
                  const RunFolder* folder);

/// Leaves no `auto` in the batch size or the epochs. The run trains on so many rows.
void settle_schedule(const RunContext& run, TrainConfig& train, int64_t rows, RunFolder* folder);

/// Restores damaged files of frozen weights from a task that has just been started afresh.
using Repair = std::function<void(const Task&)>;
/// Points `config.train.start_from` at the run's last whole checkpoint, if it has any. If all are
/// damaged it calls `start_afresh`, which may be empty.
void find_start(const RunContext& run, RunConfig& config, const std::filesystem::path& out,
                const RunFolder* folder, const std::function<void(const Repair&)>& start_afresh);

/// Turns background saves off, unless every rank has room for a copy of its state.
void check_room_to_save(const RunContext& run, CheckpointConfig& config, bool has_room);

/// Once the model is built, so that a mistake in the inputs leaves no run behind.
void claim_run(const RunContext& run, const Job& job, const DataIdentity& data, RunFolder* folder);

/// Trains, and then writes what `assess` finds. If the run stops first, rank 0 calls `on_stop`.
/// Returns the exit status.
int train_to_end(const RunContext& run, const Job& job, const RunFolder* folder, Task& task,
                 const std::function<Assessment(const Progress&)>& assess,
                 const std::function<void(const Progress&)>& on_stop = {});

/// With fewer held-out rows, the training rows show whether a model has learned anything.
constexpr int64_t kFewestRowsToJudge = 30;
/// `commonest` is the share of the scored rows that have the commonest label.
void warn_if_at_chance(double accuracy, double commonest);

/// What the summary of any task begins with.
Json extent_of_run(const Task& task, const Progress& progress);

/// Prints the scores, if the run has finished.
void print_scores(const RunFolder* folder, TaskKind task, std::ostream& out);

}  // namespace modex
