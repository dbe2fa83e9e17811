#include "report/tensorboard.h"

#include <chrono>
#include <cmath>

#include "core/error.h"
#include "core/files.h"
#include "core/log.h"
#include "report/event_records.h"
#include "report/metrics_history.h"

namespace modex {

using namespace reporting;

namespace {

constexpr std::string_view kPrefix = "events.out.tfevents.";
constexpr std::string_view kSuffix = ".modex";

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string record_of(const StepRecord& step, double time) {
  std::vector<Scalar> scalars = {{"train/loss", step.loss},
                                 {"train/grad_norm", step.grad_norm},
                                 {"train/learning_rate", step.learning_rate}};
  if (step.seconds > 0) {
    scalars.push_back(
        {"train/utterances_per_second", static_cast<double>(step.utterances) / step.seconds});
  }
  for (const auto& [name, value] : step.measures) scalars.push_back({"train/" + name, value});
  return scalars_record(time, step.step, scalars);
}

std::string record_of(const EpochRecord& epoch, double time) {
  if (!epoch.dev) return "";
  std::vector<Scalar> scalars;
  scalars.reserve(epoch.dev->metrics.size());
  for (const auto& [name, value] : epoch.dev->metrics) {
    if (!std::isnan(value)) scalars.push_back({"dev/" + name, value});
  }
  return scalars_record(time, epoch.step, scalars);
}

// The log holds durations but no times, so its steps are laid end to end up to the present.
std::string records_of(const MetricsHistory& history) {
  double time = now();
  for (const StepRecord& step : history.steps) time -= step.seconds;
  std::string records = opening_record(time);
  auto epoch = history.epochs.begin();
  for (StepRecord step : history.steps) {
    if (const auto logged = history.measures.find(step.step); logged != history.measures.end())
      step.measures = logged->second;
    for (; epoch != history.epochs.end() && epoch->step < step.step; ++epoch)
      records += record_of(*epoch, time);
    time += step.seconds;
    records += record_of(step, time);
  }
  for (; epoch != history.epochs.end(); ++epoch) records += record_of(*epoch, time);
  return records;
}

void remove_event_files(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPrefix) && name.ends_with(kSuffix)) fs::remove(entry, ignored);
  }
}

}  // namespace

TensorBoardLog::TensorBoardLog(fs::path folder, fs::path metrics_file)
    : folder_(std::move(folder)), metrics_file_(std::move(metrics_file)) {}

void TensorBoardLog::on_start(int64_t steps, int64_t epochs) {
  MetricsHistory history = read_metrics_history(metrics_file_);
  std::erase_if(history.steps, [&](const StepRecord& step) { return step.step > steps; });
  std::erase_if(history.epochs, [&](const EpochRecord& epoch) { return epoch.epoch > epochs; });
  const std::string records = records_of(history);

  std::error_code shows_on_opening;
  fs::create_directories(folder_, shows_on_opening);
  remove_event_files(folder_);
  // Under the old name, a TensorBoard that is running would read on from its old place.
  file_.open(folder_ / format_text("{}{:.6f}{}", kPrefix, now(), kSuffix), std::ios::binary);
  append(records);
}

void TensorBoardLog::on_step(const StepRecord& record) { append(record_of(record, now())); }

void TensorBoardLog::on_epoch(const EpochRecord& record) { append(record_of(record, now())); }

void TensorBoardLog::append(const std::string& records) {
  if (failed_ || file_ << records << std::flush) return;
  failed_ = true;
  note(format_text("warning: cannot write TensorBoard's events to {}: {}", folder_.string(),
                   system_error_text()));
}

}  // namespace modex
