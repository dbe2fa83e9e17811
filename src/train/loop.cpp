#include "train/loop.h"

#include <cmath>

#include "core/error.h"
#include "core/stopwatch.h"
#include "train/stepper.h"

namespace modex {
namespace {

class Loop {
 public:
  Loop(Task& task, const TrainConfig& config, std::span<Reporter* const> reporters)
      : task_(&task),
        config_(config),
        reporters_(reporters),
        stepper_(task.registry(), task.layout(), config) {}

  Outcome run() {
    outcome_.reason = run_epochs();
    task_->end_training();
    if (outcome_.best_epoch == 0) task_->save_model();
    return outcome_;
  }

 private:
  Outcome::Reason run_epochs() {
    for (int64_t epoch = 1; epoch <= config_.epochs; ++epoch) {
      while (outcome_.steps < epoch * task_->steps_per_epoch()) {
        step(epoch);
        if (outcome_.steps == config_.stop_after_steps) return Outcome::Reason::kStepLimit;
      }
      end_epoch(epoch);
      if (config_.patience > 0 && epoch - outcome_.best_epoch >= config_.patience)
        return Outcome::Reason::kNoGain;
    }
    return Outcome::Reason::kAllEpochs;
  }

  void step(int64_t epoch) {
    const Stopwatch watch;
    const int64_t number = ++outcome_.steps;
    const double rate =
        learning_rate_at(config_, number, config_.epochs * task_->steps_per_epoch());
    const auto [loss, grad_norm, utterances] = stepper_.step(*task_, rate);
    if (!std::isfinite(loss) || !std::isfinite(grad_norm)) {
      throw Error(
          "the loss or its gradient is not finite at step {}; try a lower train.learning_rate",
          number);
    }
    const StepRecord record{number, epoch, loss, grad_norm, rate, utterances, watch.seconds()};
    for (Reporter* reporter : reporters_) reporter->on_step(record);
  }

  void end_epoch(int64_t epoch) {
    const std::optional<Scores> dev = task_->evaluate_dev();
    const bool best =
        !dev || !outcome_.best_dev || dev->metrics[0].value > outcome_.best_dev->metrics[0].value;
    if (best) {
      task_->save_model();
      outcome_.best_epoch = epoch;
      outcome_.best_dev = dev;
    }
    for (Reporter* reporter : reporters_) reporter->on_epoch({outcome_.steps, epoch, dev, best});
  }

  Task* task_;
  TrainConfig config_;
  std::span<Reporter* const> reporters_;
  Stepper stepper_;
  Outcome outcome_;
};

}  // namespace

Outcome run_training(Task& task, const TrainConfig& config, std::span<Reporter* const> reporters) {
  return Loop(task, config, reporters).run();
}

}  // namespace modex
