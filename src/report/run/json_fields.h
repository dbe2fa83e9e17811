#pragma once

#include "core/json.h"
#include "core/scores.h"
#include "report/missing.h"

namespace modex::reporting {

// Fields that a run's files may leave out.

inline bool has(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null();
}

inline const Json& list_at(const Json& json, const char* key) {
  static const Json none = Json::array();
  return has(json, key) ? json[key] : none;
}

inline double number_at(const Json& json, const char* key) {
  return has(json, key) ? json[key].get<double>() : kMissing;
}

inline Scores scores_at(const Json& json, const char* key) {
  return has(json, key) ? scores_from_json(json[key]) : Scores();
}

}  // namespace modex::reporting
