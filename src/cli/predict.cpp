#include "infer/predict.h"

#include <iostream>
#include <limits>

#include "cli/commands.h"
#include "cli/runtime.h"
#include "core/log.h"
#include "models/nlu/architecture.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr size_t kMostLines = 256;

void check_request(const ModelSpec& spec, const PredictArguments& arguments) {
  check_mixing(spec, arguments.routing.mixing);
  if (arguments.domain.empty()) return;
  if (!spec.heads_per_domain)
    throw InputError("--domain replaces the router, but a dense model has none");
  if (spec.find_domain(arguments.domain)) return;
  throw InputError("--domain is '{}', but the domains are: {}", arguments.domain,
                   listing(names_of(spec.domains), 40));
}

void answer(const ShardedModel& model, const PredictArguments& arguments,
            std::vector<std::string>& lines) {
  if (lines.empty()) return;
  const std::vector<std::string> domains(arguments.domain.empty() ? 0 : lines.size(),
                                         arguments.domain);
  for (const Prediction& prediction :
       predict(model, lines, {arguments.routing.mixing, arguments.routing.fallback}, domains))
    std::cout << to_json_line(prediction) << '\n';
  if (!std::cout.flush()) throw Error("cannot write to standard output");
  lines.clear();
}

}  // namespace

void run_predict(MpiSession& session, const PredictArguments& arguments) {
  const Runtime runtime(session, {.device = arguments.device, .parallel = {.communicator = "mpi"}});
  // Only rank 0 has standard input. It answers alone, for as long as lines come.
  session.set_timeout(std::numeric_limits<double>::infinity());
  if (!session.world().channel().is_root()) return;
  const auto alone = make_local_communicator();
  const auto model = ShardedModel::load(arguments.model, {alone.get(), runtime.site().device});
  check_request(model->spec(), arguments);
  note(std::format("layout: {} on one rank, with no communicator", runtime.site().device.str()));

  std::vector<std::string> lines;
  int64_t number = 1;
  for (std::string line; std::getline(std::cin, line); ++number) {
    if (number == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.ends_with('\r')) line.pop_back();
    if (!is_valid_utf8(line)) {
      answer(*model, arguments, lines);
      throw InputError("line {} of standard input is not UTF-8", number);
    }
    lines.push_back(line);
    // Lines that are waiting are batched; a lone line is answered at once.
    if (lines.size() == kMostLines || std::cin.rdbuf()->in_avail() <= 0)
      answer(*model, arguments, lines);
  }
  answer(*model, arguments, lines);
}

}  // namespace modex
