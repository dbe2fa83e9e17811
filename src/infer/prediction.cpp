#include "infer/prediction.h"

#include <cmath>

#include "infer/nlu/prediction_json.h"
#include "text/unicode.h"

namespace modex {
namespace {

Json choice(const std::string& name, double confidence) {
  return {{"name", name}, {"confidence", std::round(std::min(confidence, 1.0) * 1e6) / 1e6}};
}

}  // namespace

Json entities_to_json(const Utterance& parse) {
  Json entities = Json::array();
  for (const auto& [name, range] : parse.slots) {
    entities.push_back({{"entity", name},
                        {"value", slice(parse.text, range)},
                        {"start", range.begin},
                        {"end", range.end}});
  }
  return entities;
}

Json labels_to_json(const Utterance& parse) {
  return {
      {"domain", parse.domain}, {"intent", parse.intent}, {"entities", entities_to_json(parse)}};
}

Json to_slurp_json(const Utterance& parse) {
  Json entities = Json::array();
  for (const auto& [name, range] : parse.slots)
    entities.push_back({{"type", name}, {"filler", slice(parse.text, range)}});
  const std::string prefix = parse.domain + "_";
  return {{"sentence", parse.text},
          {"scenario", parse.domain},
          {"action", parse.intent.substr(parse.intent.starts_with(prefix) ? prefix.size() : 0)},
          {"entities", entities}};
}

std::string to_json_line(const Prediction& prediction) {
  const Utterance& parse = prediction.parse;
  Json line = {{"text", parse.text},
               {"domain", choice(parse.domain, prediction.domain_confidence)},
               {"intent", choice(parse.intent, prediction.intent_confidence)},
               {"entities", entities_to_json(parse)}};
  for (const auto& [name, confidence] : prediction.domain_ranking)
    line["domain_ranking"].push_back(choice(name, confidence));
  for (const auto& [name, confidence] : prediction.intent_ranking)
    line["intent_ranking"].push_back(choice(name, confidence));
  if (prediction.out_of_domain) line["out_of_domain"] = true;
  if (prediction.truncated) line["truncated"] = true;
  return line.dump();
}

}  // namespace modex
