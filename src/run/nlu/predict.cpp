#include <deque>
#include <utility>

#include "config/architecture.h"
#include "core/format.h"
#include "data/json_row.h"
#include "infer/nlu/prediction_json.h"
#include "infer/nlu/served_model.h"
#include "models/nlu/architecture.h"
#include "run/nlu/commands.h"
#include "run/serve_lines.h"
#include "text/unicode.h"

namespace modex {
namespace {

void check_request(const NluSpec& spec, const PredictArguments& arguments) {
  check_mixing(spec.architecture, arguments.routing.mixing);
  if (arguments.top_k > 0 && arguments.format == AnswerFormat::kSlurp)
    throw InputError("SLURP's layout has no place for --top-k");
  if (arguments.domain.empty()) return;
  if (!spec.heads_per_domain)
    throw InputError("--domain replaces the router, but a dense model has none");
  if (spec.find_domain(arguments.domain)) return;
  throw InputError("--domain is '{}', but the domains are: {}", arguments.domain,
                   listing(names_of(spec.domains), 40));
}

/// A line for SLURP's layout: plain text, or a row whose names the answer repeats for the scorer.
std::pair<std::string, Json> parse_slurp_request(const std::string& line) {
  Json names = Json::object();
  if (!line.starts_with('{')) return {line, names};
  const Json row = parse_row(line);
  for (const char* key : {"id", "slurp_id"}) {
    if (row.contains(key))
      names["slurp_id"] = row[key].is_string() ? row[key] : Json(row[key].dump());
  }
  if (row.contains("file")) names["file"] = row["file"];
  for (const char* key : {"sentence", "utt", "text"}) {
    if (row.contains(key) && row[key].is_string()) return {row[key], names};
  }
  throw InputError("the row has no 'sentence', 'utt' or 'text'");
}

}  // namespace

void nlu_predict(const DeviceContext& context, const PredictArguments& arguments, std::istream& in,
                 std::ostream& out) {
  ServedModel model(arguments.model, context.device);
  check_request(model.spec(), arguments);
  const bool for_slurp = arguments.format == AnswerFormat::kSlurp;
  const DomainRouting routing{arguments.routing.mixing, arguments.routing.fallback, arguments.top_k,
                              arguments.routing.threshold};
  std::vector<std::string> texts;
  std::deque<Json> names;
  const auto take = [&](const std::string& line) {
    auto [text, its_names] = for_slurp ? parse_slurp_request(line) : std::pair(line, Json());
    check_accents(decode_utf8(text));  // Now, or it would fail its whole batch.
    texts.push_back(std::move(text));
    if (for_slurp) names.push_back(std::move(its_names));
  };
  const auto to_line = [&](const Prediction& prediction) {
    if (!for_slurp) return to_json_line(prediction);
    Json answer = std::move(names.front());
    names.pop_front();
    answer.update(to_slurp_json(prediction.parse));
    if (prediction.out_of_domain) answer["out_of_domain"] = true;
    return answer.dump();
  };
  serve_lines(in, arguments.encoding, out, take, [&] {
    const std::vector<std::string> domains(arguments.domain.empty() ? 0 : texts.size(),
                                           arguments.domain);
    std::vector<std::string> lines;
    for (const Prediction& prediction : model.predict(std::exchange(texts, {}), routing, domains))
      lines.push_back(to_line(prediction));
    return lines;
  });
}

}  // namespace modex
