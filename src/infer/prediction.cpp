#include "infer/prediction.h"

#include <cmath>

#include "infer/nlu/prediction_json.h"
#include "text/slot_label.h"
#include "text/unicode.h"

namespace modex {
namespace {

double rounded(double confidence) { return std::round(std::min(confidence, 1.0) * 1e6) / 1e6; }

Json choice(const std::string& name, double confidence) {
  return {{"name", name}, {"confidence", rounded(confidence)}};
}

Json entity_to_json(const Entity& entity) {
  Json json = {{"entity", entity.name},
               {"value", entity.value},
               {"start", entity.range.begin},
               {"end", entity.range.end}};
  if (!entity.role.empty()) json["role"] = entity.role;
  if (!entity.group.empty()) json["group"] = entity.group;
  return json;
}

}  // namespace

Json entities_to_json(const Utterance& parse) {
  Json entities = Json::array();
  for (const auto& [name, range] : parse.slots) {
    const auto [entity, role, group] = SlotLabel::parse(name);
    entities.push_back(entity_to_json({entity, range, slice(parse.text, range), role, group}));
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
    entities.push_back(
        {{"type", SlotLabel::parse(name).entity}, {"filler", slice(parse.text, range)}});
  const std::string prefix = parse.domain + "_";
  return {{"sentence", parse.text},
          {"scenario", parse.domain},
          {"action", parse.intent.substr(parse.intent.starts_with(prefix) ? prefix.size() : 0)},
          {"entities", entities}};
}

Json prediction_to_json(const Prediction& prediction) {
  const Utterance& parse = prediction.parse;
  Json line = {{"text", parse.text},
               {"domain", choice(parse.domain, prediction.domain_confidence)},
               {"intent", choice(parse.intent, prediction.intent_confidence)},
               {"entities", Json::array()}};
  for (const Entity& entity : prediction.entities)
    line["entities"].emplace_back(entity_to_json(entity))["confidence"] =
        rounded(entity.confidence);
  for (const auto& [name, confidence] : prediction.domain_ranking)
    line["domain_ranking"].push_back(choice(name, confidence));
  for (const auto& [name, confidence] : prediction.intent_ranking)
    line["intent_ranking"].push_back(choice(name, confidence));
  if (prediction.out_of_domain) line["out_of_domain"] = true;
  if (prediction.truncated) line["truncated"] = true;
  return line;
}

std::string to_json_line(const Prediction& prediction) {
  return prediction_to_json(prediction).dump();
}

}  // namespace modex
