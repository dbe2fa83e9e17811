#include <utility>

#include "core/log.h"
#include "infer/nli/prediction.h"
#include "run/nli/commands.h"
#include "run/serve_lines.h"

namespace modex {

void nli_predict(const DeviceContext& context, const PredictArguments& arguments, std::istream& in,
                 std::ostream& out) {
  if (!arguments.domain.empty() || arguments.routing.mixing != 0 || arguments.routing.fallback ||
      arguments.routing.threshold || arguments.top_k > 0 || arguments.format != AnswerFormat::kRasa)
    throw InputError("{} is a model of sentence pairs, which has no domains", arguments.model);
  const auto loaded = NliModel::load(arguments.model, context);
  const NliModel& model = *loaded;
  std::vector<Pair> pairs;
  bool warned = false;
  const auto take = [&](const std::string& line) {
    Pair pair = parse_pair_line(line);
    check_answerable(model, pair);
    if (model.spec().falls_back_for(pair.signature) && !std::exchange(warned, true)) {
      note(format_text("warning: training never saw the signature {}; any such goes with {}",
                       pair.signature, model.spec().signatures.front()));
    }
    pairs.push_back(std::move(pair));
  };
  serve_lines(in, arguments.encoding, out, take,
              [&] { return predict_nli(model, std::exchange(pairs, {})); });
}

}  // namespace modex
