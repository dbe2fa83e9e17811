#include "report/metrics_history.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/json.h"
#include "core/scores.h"
#include "report/missing.h"

namespace modex::reporting {

namespace {

// JSON holds a number that is not finite as null.
double number_at(const Json& line, const char* key) {
  const auto found = line.find(key);
  return found != line.end() && found->is_number() ? found->get<double>() : kMissing;
}

void add_measures(MetricsHistory& history, const Json& line) {
  constexpr std::array kOthers = {"step",          "epoch",      "loss",    "grad_norm",
                                  "learning_rate", "utterances", "seconds", "save_seconds"};
  for (const auto& [name, value] : line.items()) {
    if (value.is_number() && std::ranges::count(kOthers, name) == 0)
      history.measures[history.steps.back().step].push_back({name, value});
  }
}

void add_line(MetricsHistory& history, const Json& line) {
  if (line.contains("loss")) {
    history.steps.push_back({.step = line.at("step"),
                             .epoch = line.at("epoch"),
                             .loss = number_at(line, "loss"),
                             .grad_norm = number_at(line, "grad_norm"),
                             .learning_rate = number_at(line, "learning_rate"),
                             .utterances = line.value("utterances", int64_t{0}),
                             .seconds = line.value("seconds", 0.0)});
    add_measures(history, line);
  } else {
    history.epochs.push_back({.step = line.at("step"),
                              .epoch = line.at("epoch"),
                              .dev = scores_from_json(line.at("dev")),
                              .best = line.value("best", false)});
  }
}

MetricsHistory read_lines_with(std::string_view word, const std::filesystem::path& file) {
  MetricsHistory history;
  if (!std::filesystem::is_regular_file(file)) return history;
  std::ifstream lines(file, std::ios::binary);
  for (std::string text; std::getline(lines, text);) {
    if (text.find(word) == std::string::npos) continue;
    try {
      add_line(history, Json::parse(text));
    } catch (const Json::exception&) {
      continue;  // The run may be writing this line, or have died doing so.
    }
  }
  return history;
}

}  // namespace

MetricsHistory read_metrics_history(const std::filesystem::path& file) {
  return read_lines_with("", file);
}

std::vector<EpochRecord> read_dev_history(const std::filesystem::path& file) {
  return read_lines_with(R"("dev")", file).epochs;
}

}  // namespace modex::reporting
