#include "report/metrics_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/json.h"
#include "core/scores.h"

namespace modex {

namespace {

/// The length of the log's first whole lines that are of these steps and epochs.
uintmax_t length_up_to(const std::filesystem::path& path, int64_t steps, int64_t epochs) {
  std::ifstream file(path, std::ios::binary);
  uintmax_t length = 0;
  for (std::string text; std::getline(file, text) && !file.eof(); length += text.size() + 1) {
    const Json line = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!line.is_object()) break;
    if (line.contains("loss") ? line.value("step", Json()) > steps
                              : line.value("epoch", Json()) > epochs)
      break;
  }
  return length;
}

}  // namespace

MetricsLog::MetricsLog(std::filesystem::path path) : path_(std::move(path)) {}

void MetricsLog::on_start(int64_t steps, int64_t epochs) {
  if (std::filesystem::is_regular_file(path_))
    std::filesystem::resize_file(path_, length_up_to(path_, steps, epochs));
  file_.open(path_, std::ios::app);
}

void MetricsLog::on_step(const StepRecord& record) {
  Json line = {{"step", record.step},
               {"epoch", record.epoch},
               {"loss", record.loss},
               {"grad_norm", record.grad_norm},
               {"learning_rate", record.learning_rate},
               {"utterances", record.utterances},
               {"seconds", record.seconds}};
  if (record.save_seconds > 0) line["save_seconds"] = record.save_seconds;
  for (const auto& [domain, tokens] : record.expert_usage) line["expert_usage"][domain] = tokens;
  for (const auto& [name, value] : record.measures) line[name] = value;
  append(line.dump());
}

void MetricsLog::on_epoch(const EpochRecord& record) {
  if (!record.dev) return;
  append(Json{{"step", record.step},
              {"epoch", record.epoch},
              {"dev", scores_to_json(*record.dev)},
              {"best", record.best}}
             .dump());
}

void MetricsLog::on_save() {
  const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fdatasync(descriptor);
  ::close(descriptor);
}

void MetricsLog::append(const std::string& line) {
  file_ << line << '\n' << std::flush;
  if (!file_) throw Error("cannot write {}: {}", path_.string(), system_error_text());
}

}  // namespace modex
