#include "train/loop.h"

#include <array>
#include <cmath>
#include <utility>

#include "checkpoint/writer.h"
#include "core/signals.h"
#include "train/resume.h"
#include "train/stepper.h"

namespace modex {
namespace {

using Reason = Outcome::Reason;

bool has_passed(double minutes, const Stopwatch& watch) {
  return minutes > 0 && watch.seconds() >= 60 * minutes;
}

class Loop {
 public:
  Loop(Task& task, const RunConfig& config, const CheckpointManager& checkpoints,
       std::span<Reporter* const> reporters, Stopwatch job)
      : task_(&task),
        config_(config.train),
        saving_(config.checkpoint),
        reporters_(reporters),
        job_(job),
        stepper_(task.registry(), task.layout(), config_),
        writer_(checkpoints, saving_, channel()),
        progress_(resume(task, stepper_.optimizer(), config_, checkpoints)) {
    writer_.reserve(task.registry());
    writer_.reuse_frozen_files(task.frozen_files());
    task.start_training();
  }

  Outcome run() {
    for (Reporter* reporter : reporters_) reporter->on_start(progress_.steps, progress_.epochs);
    const Reason reason = run_steps();
    task_->end_training();
    // Before the first evaluation there is no best model, so the latest stands in.
    if (unsaved_ || progress_.best_epoch == 0) save(/*publish=*/progress_.best_epoch == 0);
    writer_.finish();
    return {reason, progress_};
  }

 private:
  /// What any one rank has seen, and so all act on.
  struct Agreed {
    bool signalled = false;
    bool out_of_time = false;
    bool save_due = false;
  };

  Channel& channel() const { return task_->layout().world().channel(); }

  Reason run_steps() {
    for (Agreed agreed;; agreed = agree()) {
      if (config_.stop_after_steps > 0 && progress_.steps >= config_.stop_after_steps)
        return Reason::kStepLimit;
      if (agreed.signalled) return Reason::kSignal;
      if (agreed.out_of_time) return Reason::kTimeLimit;
      const bool epoch_ends = progress_.steps == (progress_.epochs + 1) * task_->steps_per_epoch();
      const bool best = epoch_ends && end_epoch();
      if (best || (agreed.save_due && unsaved_)) save(/*publish=*/best);
      if (progress_.epochs >= config_.epochs) return Reason::kAllEpochs;
      if (progress_.has_stalled(config_.patience)) return Reason::kNoGain;
      // A signal may have come during the evaluation.
      if (!epoch_ends) step();
    }
  }

  void step() {
    const Stopwatch watch;
    const int64_t number = ++progress_.steps;
    const double rate =
        learning_rate_at(config_, number, config_.epochs * task_->steps_per_epoch());
    const auto [loss, grad_norm, utterances] = stepper_.step(*task_, rate);
    unsaved_ = true;
    if (!std::isfinite(loss) || !std::isfinite(grad_norm)) {
      task_->end_training();
      writer_.finish();  // What it is writing is from before this step.
      throw Diverged(number);
    }
    const StepRecord record{.step = number,
                            .epoch = progress_.epochs + 1,
                            .loss = loss,
                            .grad_norm = grad_norm,
                            .learning_rate = rate,
                            .utterances = utterances,
                            .seconds = watch.seconds(),
                            .save_seconds = std::exchange(save_seconds_, 0),
                            .expert_usage = task_->expert_usage(),
                            .measures = task_->measures()};
    for (Reporter* reporter : reporters_) reporter->on_step(record);
  }

  Agreed agree() {
    const bool at_interval = saving_.every_steps > 0 && progress_.steps % saving_.every_steps == 0;
    std::array<int64_t, 4> ranks = {stop_signalled(), has_passed(config_.stop_after_minutes, job_),
                                    has_passed(saving_.every_minutes, since_save_), writer_.busy()};
    channel().sum(ranks, "the ranks to agree on saving and stopping");
    const auto [signalled, out_of_time, overdue, writing] = ranks;
    if (writing == 0) writer_.advance();
    return {signalled > 0, out_of_time > 0, at_interval || overdue > 0};
  }

  /// Returns whether the model is the best so far.
  bool end_epoch() {
    const std::optional<Scores> dev = task_->evaluate_dev();
    unsaved_ = true;
    const bool best = progress_.end_epoch(dev, task_->dev_can_choose());
    for (Reporter* reporter : reporters_)
      reporter->on_epoch({progress_.steps, progress_.epochs, dev, best});
    return best;
  }

  void save(bool publish) {
    since_save_ = {};
    for (Reporter* reporter : reporters_) reporter->on_save();
    writer_.save(task_->registry(), stepper_.optimizer().states(),
                 {.step = progress_.steps,
                  .best_step = progress_.best_epoch * task_->steps_per_epoch(),
                  .publish = publish,
                  .state = training_state(progress_, *task_),
                  .describe = task_->describer()});
    save_seconds_ = since_save_.seconds();
    since_save_ = {};
    unsaved_ = false;
  }

  Task* task_;
  TrainConfig config_;
  CheckpointConfig saving_;
  std::span<Reporter* const> reporters_;
  Stopwatch job_;
  Stepper stepper_;
  CheckpointWriter writer_;
  Progress progress_;
  Stopwatch since_save_;
  double save_seconds_ = 0;
  bool unsaved_ = false;
};

}  // namespace

Outcome run_training(Task& task, const RunConfig& config, const CheckpointManager& checkpoints,
                     std::span<Reporter* const> reporters, Stopwatch job) {
  return Loop(task, config, checkpoints, reporters, job).run();
}

}  // namespace modex
