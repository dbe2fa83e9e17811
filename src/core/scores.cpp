#include "core/scores.h"

#include <cmath>

#include "core/json.h"

namespace modex {

Json scores_to_json(const Scores& scores) {
  Json json = {{"count", scores.count}};
  for (const auto& [name, value] : scores.metrics)
    json[name] = std::isnan(value) ? Json() : Json(value);
  return json;
}

Scores scores_from_json(const Json& json) {
  Scores scores{.count = json.at("count")};
  for (const auto& [name, value] : json.items()) {
    if (name != "count")
      scores.metrics.push_back(
          {name, value.is_null() ? Scores::kNotApplicable : value.get<double>()});
  }
  return scores;
}

}  // namespace modex
