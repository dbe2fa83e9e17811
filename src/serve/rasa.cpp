#include "serve/rasa.h"

#include <algorithm>
#include <map>

#include "infer/nlu/prediction_json.h"
#include "run/version.h"

namespace modex {
namespace {

/// Clients look at it to know which API they speak to.
constexpr const char* kRasaVersion = "3.6.0";
constexpr const char* kFallbackIntent = "nlu_fallback";

}  // namespace

Json to_rasa_json(const Prediction& prediction, double threshold) {
  Json json = prediction_to_json(prediction);
  for (Json& entity : json["entities"]) {
    const double confidence = entity["confidence"];
    entity.update({{"confidence_entity", confidence}, {"extractor", "modex"}});
  }
  if (!prediction.out_of_domain) return json;
  // Rasa gives it the threshold. The ranking stays in order if the cause was another.
  const double confidence = std::max(threshold, json["intent"]["confidence"].get<double>());
  json["intent"] = {{"name", kFallbackIntent}, {"confidence", confidence}};
  Json ranking = Json::array({json["intent"]});
  for (const Json& guess : json["intent_ranking"]) {
    if (guess["name"] != kFallbackIntent) ranking.push_back(guess);
  }
  json["intent_ranking"] = std::move(ranking);
  return json;
}

Json rasa_version() {
  return {{"version", kRasaVersion},
          {"minimum_compatible_version", "3.0.0"},
          {"modex", version_number()}};
}

Json rasa_error(int status, const std::string& message) {
  static const std::map<int, const char*> kReasons = {
      {401, "NotAuthenticated"},  {403, "NotAuthorized"},   {404, "NotFound"},
      {408, "RequestTimeout"},    {413, "PayloadTooLarge"}, {500, "ServerError"},
      {503, "ServiceUnavailable"}};
  const auto reason = kReasons.find(status);
  return {{"version", kRasaVersion},
          {"status", "failure"},
          {"reason", reason != kReasons.end() ? reason->second : "BadRequest"},
          {"message", message},
          {"code", status}};
}

}  // namespace modex
