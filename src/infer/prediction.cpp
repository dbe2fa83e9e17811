#include "infer/prediction.h"

#include <cmath>

#include "core/json.h"
#include "text/unicode.h"

namespace modex {
namespace {

Json choice(const std::string& name, double confidence) {
  return {{"name", name}, {"confidence", std::round(std::min(confidence, 1.0) * 1e6) / 1e6}};
}

}  // namespace

std::string to_json_line(const Prediction& prediction) {
  const Utterance& parse = prediction.parse;
  Json entities = Json::array();
  for (const auto& [name, range] : parse.slots) {
    entities.push_back({{"entity", name},
                        {"value", slice(parse.text, range)},
                        {"start", range.begin},
                        {"end", range.end}});
  }
  Json line = {{"text", parse.text},
               {"domain", choice(parse.domain, prediction.domain_confidence)},
               {"intent", choice(parse.intent, prediction.intent_confidence)},
               {"entities", entities}};
  if (prediction.out_of_domain) line["out_of_domain"] = true;
  if (prediction.truncated) line["truncated"] = true;
  return line.dump();
}

}  // namespace modex
