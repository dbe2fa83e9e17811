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

constexpr double kMinutesToHold = 1;

bool has_passed(double minutes, const Stopwatch& watch) {
  return minutes > 0 && watch.seconds() >= 60 * minutes;
}

class Loop {
 public:
  Loop(Task& task, const RunConfig& config, const CheckpointManager& checkpoints,
       std::span<Reporter* const> reporters, Stopwatch job)
      : task_(&task),
        config_(task.adapted(config.train)),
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
    catch_up();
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
    bool saved_lately = false;
  };
  /// A step whose figures the reporters have yet to hear.
  struct Unread {
    Stepper::Queued queued;
    StepRecord record;
    std::vector<Scores::Metric> measures;
  };

  bool on_cpu() const { return task_->registry().device().is_cpu(); }
  Channel& channel() const { return task_->layout().world().channel(); }

  Reason run_steps() {
    for (Agreed agreed;; agreed = agree()) {
      if (config_.stop_after_steps > 0 && progress_.steps >= config_.stop_after_steps)
        return Reason::kStepLimit;
      if (agreed.signalled) return Reason::kSignal;
      if (agreed.out_of_time) return Reason::kTimeLimit;
      const bool epoch_ends = progress_.steps == (progress_.epochs + 1) * task_->steps_per_epoch();
      const bool best = epoch_ends && end_epoch();
      // On a GPU an epoch can take less time than a save, so the best waits in memory.
      const bool can_wait =
          !on_cpu() && saving_.background && agreed.saved_lately && !agreed.save_due;
      if (best || (agreed.save_due && unsaved_)) save(/*publish=*/best, /*hold=*/can_wait);
      if (!agreed.saved_lately) writer_.release();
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
    Unread next{stepper_.step(*task_, rate),
                {.step = number,
                 .epoch = progress_.epochs + 1,
                 .learning_rate = rate,
                 .save_seconds = std::exchange(save_seconds_, 0)}};
    unsaved_ = true;
    next.measures.assign(task_->measures().begin(), task_->measures().end());
    // A device's figures are read a step late, so that it always has work queued.
    if (unread_) report(*unread_, stepper_.read_behind(unread_->queued));
    next.record.seconds = watch.seconds();
    unread_ = std::move(next);
    if (on_cpu()) catch_up();
  }

  void catch_up() {
    if (!unread_) return;
    const Stopwatch watch;
    const Stepper::Totals totals = stepper_.read(unread_->queued);
    unread_->record.seconds += watch.seconds();
    report(*unread_, totals);
    unread_.reset();
  }

  void report(const Unread& step, const Stepper::Totals& totals) {
    StepRecord record = step.record;
    if (!std::isfinite(totals.loss) || !std::isfinite(totals.grad_norm)) {
      task_->layout().world().drain();
      task_->end_training();
      writer_.finish();  // What it is writing is from before this step.
      throw Diverged(record.step);
    }
    record.loss = totals.loss;
    record.grad_norm = totals.grad_norm;
    record.utterances = totals.utterances;
    record.expert_usage = totals.expert_usage;
    record.measures = step.measures;
    for (Reporter* reporter : reporters_) reporter->on_step(record);
  }

  Agreed agree() {
    const bool at_interval = saving_.every_steps > 0 && progress_.steps % saving_.every_steps == 0;
    std::array<int64_t, 5> ranks = {stop_signalled(), has_passed(config_.stop_after_minutes, job_),
                                    has_passed(saving_.every_minutes, since_save_), writer_.busy(),
                                    has_passed(kMinutesToHold, since_save_)};
    channel().sum(ranks, "the ranks to agree on saving and stopping");
    const auto [signalled, out_of_time, overdue, writing, stale] = ranks;
    if (writing == 0) writer_.advance();
    return {signalled > 0, out_of_time > 0, at_interval || overdue > 0, stale == 0};
  }

  /// Returns whether the model is the best so far.
  bool end_epoch() {
    catch_up();
    const std::optional<Scores> dev = task_->evaluate_dev();
    unsaved_ = true;
    const bool best = progress_.end_epoch(dev, task_->dev_can_choose());
    for (Reporter* reporter : reporters_)
      reporter->on_epoch({progress_.steps, progress_.epochs, dev, best});
    return best;
  }

  void save(bool publish, bool hold = false) {
    catch_up();
    const Stopwatch watch;
    for (Reporter* reporter : reporters_) reporter->on_save();
    writer_.save(task_->registry(), stepper_.optimizer().states(),
                 {.step = progress_.steps,
                  .best_step = progress_.best_epoch * task_->steps_per_epoch(),
                  .publish = publish,
                  .hold = hold,
                  .state = training_state(progress_, *task_),
                  .describe = task_->describer()});
    save_seconds_ = watch.seconds();
    if (!hold) since_save_ = {};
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
  std::optional<Unread> unread_;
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
