#include <iostream>

#include "cli/eval_report.h"
#include "cli/nli.h"
#include "cli/scored_rows.h"
#include "core/json.h"
#include "core/log.h"
#include "data/known_domains.h"
#include "infer/pair_model.h"
#include "parallel/config.h"
#include "report/scores_format.h"

namespace modex {

void run_eval(MpiSession& session, const EvalArguments& arguments) {
  const std::optional<Split> split = split_argument(arguments.split);
  Channel& channel = session.world().channel();
  const Runtime runtime(
      session, {.device = arguments.device, .parallel = {.communicator = arguments.communicator}});
  if (is_pair_model(arguments.model)) {
    if (!split || !arguments.out.empty())
      throw InputError("--split all and --out are for a model of intents and slots");
    return eval_pairs(session, runtime, arguments, *split);
  }
  if (!arguments.variant.empty() || !arguments.signature_key.empty())
    throw InputError("--variant and --signature-key are for a model of sentence pairs");
  const auto model = ShardedModel::load(arguments.model, runtime.site());
  if (arguments.true_domain && !model->network().has_router())
    throw InputError("--true-domain replaces the router, but a dense model has none");

  ScoredRows rows(channel, arguments, model->spec().domains);
  const std::string renamed = renamed_domains(model->spec().domains, rows.domains);
  if (channel.is_root() && !renamed.empty()) note("warning: " + renamed);
  std::unique_ptr<EvalReport> report;
  if (!arguments.out.empty()) {
    if (channel.is_root()) report = std::make_unique<EvalReport>(arguments.out);
    rows.evaluation.on_row = [&](const Utterance& gold, const Prediction& predicted) {
      report->add(gold, predicted);
    };
  }
  session.set_timeout(ParallelConfig{}.timeout_seconds);
  if (channel.is_root()) note("layout: " + runtime.describe());
  const Scores scores = evaluate(*model, rows.service, rows.evaluation);
  if (!channel.is_root()) return;
  if (report) {
    report->write();
    note("wrote intents.csv, slots.csv and errors.jsonl in " + arguments.out);
  }
  std::cout << (arguments.json ? scores_to_json(scores).dump() + "\n"
                               : scores_to_text(rows.name, scores));
}

}  // namespace modex
