#include "report/progress_table.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/log.h"

namespace modex {

void ProgressTable::on_step(const StepRecord& record) {
  epoch_.steps += 1;
  epoch_.loss += record.loss;
  epoch_.utterances += static_cast<double>(record.utterances);
  epoch_.seconds += record.seconds;
  show_progress(std::format("  ... step {} of {}, loss {:.4f}, {:.0f} utt/s, {} left", record.step,
                            total_steps_, epoch_.loss / epoch_.steps,
                            epoch_.utterances / epoch_.seconds, time_left(record.step)));
}

void ProgressTable::on_epoch(const EpochRecord& record) {
  std::string header =
      std::format("{:>5} {:>7} {:>8} {:>7} {:>8}", "epoch", "step", "loss", "utt/s", "left");
  std::string row = std::format("{:>5} {:>7} ", record.epoch, record.step);
  // A run may resume at an epoch's very end.
  row += epoch_.steps == 0
             ? std::format("{:>8} {:>7} {:>8}", "-", "-", "-")
             : std::format("{:>8.4f} {:>7.0f} {:>8}", epoch_.loss / epoch_.steps,
                           epoch_.utterances / epoch_.seconds, time_left(record.step));
  if (record.dev) {
    header += "  dev:";
    row += "      ";
    for (const auto& [name, value] : record.dev->metrics) {
      const std::string title = name.substr(0, name.find('_'));
      header += std::format(" {:>7}", title);
      row += std::format(" {:>7.2f}", 100 * value);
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
  return std::format("{}:{:02}:{:02}", left / 3600, left / 60 % 60, left % 60);
}

}  // namespace modex
