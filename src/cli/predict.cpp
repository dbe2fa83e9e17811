#include <deque>
#include <iostream>
#include <limits>
#include <utility>

#include "cli/commands.h"
#include "cli/runtime.h"
#include "core/log.h"
#include "data/json_row.h"
#include "infer/pair_prediction.h"
#include "infer/prediction_json.h"
#include "infer/served_model.h"
#include "models/nlu/architecture.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr size_t kMostLines = 256;

void check_request(const ModelSpec& spec, const PredictArguments& arguments) {
  check_mixing(spec, arguments.routing.mixing);
  if (arguments.top_k > 0 && arguments.format == "slurp")
    throw InputError("SLURP's layout has no place for --top-k");
  if (arguments.domain.empty()) return;
  if (!spec.heads_per_domain)
    throw InputError("--domain replaces the router, but a dense model has none");
  if (spec.find_domain(arguments.domain)) return;
  throw InputError("--domain is '{}', but the domains are: {}", arguments.domain,
                   listing(names_of(spec.domains), 40));
}

/// Calls `take` with each line of standard input, and prints what `answer` gives for the lines so
/// far. If `take` refuses a line, those before it are still answered.
void serve_lines(const std::function<void(const std::string&)>& take,
                 const std::function<std::vector<std::string>()>& answer) {
  size_t waiting = 0;
  const auto print = [&] {
    if (std::exchange(waiting, 0) == 0) return;
    for (const std::string& line : answer()) std::cout << line << '\n';
    if (!std::cout.flush()) throw Error("cannot write to standard output");
  };
  int64_t number = 1;
  for (std::string line; std::getline(std::cin, line); ++number) {
    if (number == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.ends_with('\r')) line.pop_back();
    if (!is_valid_utf8(line)) {
      print();
      throw InputError("line {} of standard input is not UTF-8", number);
    }
    try {
      take(line);
    } catch (const InputError& error) {
      print();
      throw InputError("line {} of standard input: {}", number, error.what());
    }
    // Lines that are waiting are batched; a lone line is answered at once.
    if (++waiting == kMostLines || std::cin.rdbuf()->in_avail() <= 0) print();
  }
  print();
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

void serve_utterances(ServedModel& model, const PredictArguments& arguments) {
  check_request(model.spec(), arguments);
  const bool for_slurp = arguments.format == "slurp";
  const Routing routing{arguments.routing.mixing, arguments.routing.fallback, arguments.top_k};
  std::vector<std::string> texts;
  std::deque<Json> names;
  const auto take = [&](const std::string& line) {
    if (!for_slurp) return texts.push_back(line);
    auto [text, its_names] = parse_slurp_request(line);
    texts.push_back(std::move(text));
    names.push_back(std::move(its_names));
  };
  const auto to_line = [&](const Prediction& prediction) {
    if (!for_slurp) return to_json_line(prediction);
    Json answer = std::move(names.front());
    names.pop_front();
    answer.update(to_slurp_json(prediction.parse));
    return answer.dump();
  };
  serve_lines(take, [&] {
    const std::vector<std::string> domains(arguments.domain.empty() ? 0 : texts.size(),
                                           arguments.domain);
    std::vector<std::string> lines;
    for (const Prediction& prediction : model.predict(std::exchange(texts, {}), routing, domains))
      lines.push_back(to_line(prediction));
    return lines;
  });
}

void serve_pairs(const PairModel& model, const PredictArguments& arguments) {
  if (!arguments.domain.empty() || arguments.routing.mixing != 0 ||
      !arguments.routing.fallback.empty() || arguments.top_k > 0 || arguments.format != "rasa")
    throw InputError("{} is a model of sentence pairs, which has no domains", arguments.model);
  std::vector<Pair> pairs;
  bool warned = false;
  const auto take = [&](const std::string& line) {
    Pair pair = parse_pair_line(line);
    check_answerable(model, pair);
    if (model.spec().falls_back_for(pair.signature) && !std::exchange(warned, true)) {
      note(std::format("warning: training never saw the signature {}; any such goes with {}",
                       pair.signature, model.spec().signatures.front()));
    }
    pairs.push_back(std::move(pair));
  };
  serve_lines(take, [&] { return predict_pairs(model, std::exchange(pairs, {})); });
}

}  // namespace

void run_predict(MpiSession& session, const PredictArguments& arguments) {
  const Runtime runtime(session, {.device = arguments.device, .parallel = {.communicator = "mpi"}});
  // Only rank 0 has standard input. It answers alone, for as long as lines come.
  session.set_timeout(std::numeric_limits<double>::infinity());
  if (!session.world().channel().is_root()) return;
  const auto alone = make_local_communicator();
  const Site site{alone.get(), runtime.site().device};
  const bool of_pairs = is_pair_model(arguments.model);
  note(std::format("layout: {} on one rank, with no communicator", site.device.str()));
  if (of_pairs) return serve_pairs(*PairModel::load(arguments.model, site), arguments);
  ServedModel model(arguments.model, site.device);
  serve_utterances(model, arguments);
}

}  // namespace modex
