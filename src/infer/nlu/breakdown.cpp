#include "infer/nlu/breakdown.h"

#include <algorithm>

#include "core/json.h"
#include "parallel/channel.h"
#include "text/unicode.h"

namespace modex {
namespace {

struct SentCell {
  std::vector<std::string> names;
  int64_t rows = 0;
  int64_t exact = 0;
  static auto fields(auto& self) { return std::tie(self.names, self.rows, self.exact); }
};

Json parse_to_json(const Utterance& parse) {
  Json slots = Json::array();
  for (const auto& [name, range] : parse.slots)
    slots.push_back({{"name", name}, {"value", slice(parse.text, range)}});
  return {{"domain", parse.domain}, {"intent", parse.intent}, {"slots", slots}};
}

}  // namespace

void Breakdown::add(const Utterance& gold, const Prediction& predicted, bool exact) {
  const Utterance& parse = predicted.parse;
  Cell& cell = cells_[{gold.domain, gold.intent}][{parse.domain, parse.intent}];
  ++cell.rows;
  if (exact) ++cell.exact;
  if (!exact) add_mistake({predicted.intent_confidence, gold, parse});
}

void Breakdown::add_mistake(Mistake mistake) {
  const auto is_worse = [](const Mistake& a, const Mistake& b) {
    return std::tie(b.confidence, a.gold.text) < std::tie(a.confidence, b.gold.text);
  };
  const auto place = std::ranges::upper_bound(mistakes_, mistake, is_worse);
  mistakes_.insert(place, std::move(mistake));
  if (mistakes_.size() > kMostMistakes) mistakes_.pop_back();
}

void Breakdown::gather(Channel& channel) {
  std::vector<SentCell> own;
  for (const auto& [gold, row] : std::exchange(cells_, {})) {
    for (const auto& [guess, cell] : row)
      own.push_back({{gold.domain, gold.name, guess.domain, guess.name}, cell.rows, cell.exact});
  }
  for (const std::vector<SentCell>& of_rank : channel.gather(own, "the counts by label")) {
    for (const auto& [names, rows, exact] : of_rank) {
      Cell& cell = cells_[{names[0], names[1]}][{names[2], names[3]}];
      cell.rows += rows;
      cell.exact += exact;
    }
  }
  for (std::vector<Mistake>& of_rank :
       channel.gather(std::exchange(mistakes_, {}), "the mistakes")) {
    for (Mistake& mistake : of_rank) add_mistake(std::move(mistake));
  }
  channel.barrier("the counts to be gathered");
}

double Breakdown::top_intent_share() const {
  int64_t total = 0;
  int64_t most = 0;
  for (const auto& [gold, row] : cells_) {
    int64_t rows = 0;
    for (const auto& [guess, cell] : row) rows += cell.rows;
    total += rows;
    most = std::max(most, rows);
  }
  return static_cast<double>(most) / static_cast<double>(total);
}

Json Breakdown::to_json() const {
  Json json = {{"intents", Json::array()}, {"confusion", Json::array()}, {"errors", Json::array()}};
  for (const auto& [gold, row] : cells_) {
    int64_t rows = 0;
    int64_t in_domain = 0;
    for (const auto& [guess, cell] : row) {
      rows += cell.rows;
      if (guess.domain == gold.domain) in_domain += cell.rows;
      json["confusion"].push_back({{"domain", gold.domain},
                                   {"intent", gold.name},
                                   {"predicted_domain", guess.domain},
                                   {"predicted_intent", guess.name},
                                   {"count", cell.rows}});
    }
    const Cell right = row.contains(gold) ? row.at(gold) : Cell{};
    json["intents"].push_back({{"domain", gold.domain},
                               {"intent", gold.name},
                               {"count", rows},
                               {"exact", right.exact},
                               {"intent_right", right.rows},
                               {"domain_right", in_domain}});
  }
  for (const auto& [confidence, gold, predicted] : mistakes_) {
    json["errors"].push_back({{"text", gold.text},
                              {"confidence", confidence},
                              {"gold", parse_to_json(gold)},
                              {"predicted", parse_to_json(predicted)}});
  }
  return json;
}

}  // namespace modex
