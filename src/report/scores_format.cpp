#include "report/scores_format.h"

#include "core/json.h"

namespace modex {

Json scores_to_json(const Scores& scores) {
  Json json = {{"count", scores.count}};
  for (const auto& [name, value] : scores.metrics) json[name] = value;
  return json;
}

Scores scores_from_json(const Json& json) {
  Scores scores{.count = json.at("count")};
  for (const auto& [name, value] : json.items()) {
    if (name != "count") scores.metrics.push_back({name, value});
  }
  return scores;
}

std::string scores_to_text(const std::string& split, const Scores& scores) {
  std::string text = std::format("{} ({} utterances)\n", split, scores.count);
  for (const auto& [name, value] : scores.metrics)
    text += std::format("  {:<16}{:7.2f}%\n", name, 100 * value);
  return text;
}

}  // namespace modex
