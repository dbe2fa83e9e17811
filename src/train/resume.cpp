#include "train/resume.h"

#include "checkpoint/model_files.h"
#include "checkpoint/shards.h"
#include "core/files.h"
#include "core/format.h"
#include "core/log.h"

namespace modex {
namespace {

// The job that died may have saved a later model, or not yet the one that its checkpoint names.
bool restore_best_model(const CheckpointManager& checkpoints, int64_t best_step) {
  if (holds_model_of_step(checkpoints.model(), best_step)) return true;
  if (!holds_model_of_step(checkpoints.checkpoint(best_step), best_step)) {
    note(format_text(
        "warning: the best model so far, of step {}, is gone or damaged; the next takes its place",
        best_step));
    return false;
  }
  publish_model(checkpoints.checkpoint(best_step), checkpoints.model());
  return true;
}

}  // namespace

Json training_state(const Progress& progress, const Task& task) {
  return {{"progress", progress_to_json(progress)}, {"task", task.state()}};
}

Progress resume(Task& task, AdamW& optimizer, const TrainConfig& config,
                const CheckpointManager& checkpoints) {
  const fs::path checkpoint = config.start_from;
  if (!CheckpointRecord::is_in(checkpoint)) return {};
  Channel& channel = task.layout().world().channel();
  const CheckpointRecord record = CheckpointRecord::read(checkpoint);
  Progress progress = progress_from_json(record.state.at("progress"));
  load_moments(optimizer.states_to_restore(), checkpoint, record);
  task.restore(record.state.at("task"), progress.steps);

  const bool has_best =
      config.resuming && progress.best_epoch > 0 && channel.from_root("the best model", [&] {
        return restore_best_model(checkpoints, progress.best_epoch * task.steps_per_epoch());
      });
  if (has_best) return progress;
  // An epoch that has just ended is evaluated again, so that there is always a best one.
  return {.steps = progress.steps, .epochs = (progress.steps - 1) / task.steps_per_epoch()};
}

}  // namespace modex
