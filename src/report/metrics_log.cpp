#include "report/metrics_log.h"

#include "core/json.h"
#include "report/scores_format.h"

namespace modex {

MetricsLog::MetricsLog(std::filesystem::path path) : path_(std::move(path)), file_(path_) {}

void MetricsLog::on_step(const StepRecord& record) {
  append(Json{{"step", record.step},
              {"epoch", record.epoch},
              {"loss", record.loss},
              {"grad_norm", record.grad_norm},
              {"learning_rate", record.learning_rate},
              {"utterances", record.utterances},
              {"seconds", record.seconds}}
             .dump());
}

void MetricsLog::on_epoch(const EpochRecord& record) {
  if (!record.dev) return;
  append(Json{{"step", record.step},
              {"epoch", record.epoch},
              {"dev", scores_to_json(*record.dev)},
              {"best", record.best}}
             .dump());
}

void MetricsLog::append(const std::string& line) {
  file_ << line << '\n' << std::flush;
  if (!file_) throw Error("cannot write {}: {}", path_.string(), system_error_text());
}

}  // namespace modex
