#include "report/progress_table.h"

#include <algorithm>
#include <cmath>

#include "core/format.h"
#include "core/log.h"
#include "report/scores_format.h"

namespace modex {

namespace {

std::string column_title(const std::string& metric) {
  return metric == "dispatch_entropy" ? "entropy" : metric.substr(0, metric.find('_'));
}

}  // namespace

void ProgressTable::on_step(const StepRecord& record) {
  epoch_.steps += 1;
  epoch_.loss += record.loss;
  epoch_.utterances += static_cast<double>(record.utterances);
  epoch_.seconds += record.seconds;
  show_progress(format_text("  ... step {} of {}, loss {:.4f}, {:.0f} {}, {} left", record.step,
                            total_steps_, epoch_.loss / epoch_.steps,
                            epoch_.utterances / epoch_.seconds, rate_unit_,
                            time_left(record.step)));
}

void ProgressTable::on_epoch(const EpochRecord& record) {
  std::string header =
      format_text("{:>5} {:>7} {:>8} {:>7} {:>8}", "epoch", "step", "loss", rate_unit_, "left");
  std::string row = format_text("{:>5} {:>7} ", record.epoch, record.step);
  // A run may resume at an epoch's very end.
  row += epoch_.steps == 0
             ? format_text("{:>8} {:>7} {:>8}", "-", "-", "-")
             : format_text("{:>8.4f} {:>7.0f} {:>8}", epoch_.loss / epoch_.steps,
                           epoch_.utterances / epoch_.seconds, time_left(record.step));
  if (record.dev) {
    header += "  dev:";
    row += "      ";
    for (const Scores::Metric& metric : record.dev->metrics) {
      const std::string title = column_title(metric.name);
      const size_t width = std::max<size_t>(title.size(), 7);
      header += format_text(" {:>{}}", title, width);
      row += format_text(" {:>{}}", value_to_text(metric), width);
    }
  }
  if (!header_shown_) note(header);
  note(row + (record.best ? " *" : ""));
  header_shown_ = true;
  epoch_ = {};
}

// From all the time so far, so that evaluating and saving count too.
std::string ProgressTable::time_left(int64_t step) const {
  const auto left = std::lround(elapsed_.seconds() * static_cast<double>(total_steps_ - step) /
                                static_cast<double>(std::max<int64_t>(step - first_step_, 1)));
  return format_text("{}:{:02}:{:02}", left / 3600, left / 60 % 60, left % 60);
}

}  // namespace modex
