#include <ostream>

#include "config/parallel.h"
#include "core/json.h"
#include "core/log.h"
#include "data/nlu/known_domains.h"
#include "report/scores_format.h"
#include "report/task_report.h"
#include "run/nlu/commands.h"
#include "run/nlu/eval_report.h"
#include "run/nlu/scored_rows.h"
#include "run/runtime.h"

namespace modex {

void nlu_eval(const RunContext& run, const EvalArguments& arguments, std::ostream& out) {
  Channel& channel = run.session->world().channel();
  const Runtime& runtime = *run.runtime;
  if (arguments.variant || !arguments.signature_key.empty())
    throw InputError("--variant and --signature-key are for a model of sentence pairs");
  const auto model = ShardedNluModel::load(arguments.model, runtime.context());
  if (arguments.true_domain && !model->network().has_router())
    throw InputError("--true-domain replaces the router, but a dense model has none");

  ScoredRows rows(channel, arguments, model->spec().domains);
  rows.check_unseen({arguments.model, model->spec().domains, arguments.source.split_seed});
  const std::string renamed = renamed_domains(model->spec().domains, rows.domains);
  if (channel.is_root() && !renamed.empty()) note("warning: " + renamed);
  std::unique_ptr<EvalReport> report;
  if (!arguments.out.empty()) {
    if (channel.is_root()) report = std::make_unique<EvalReport>(arguments.out);
    rows.evaluation.on_row = [&](const Utterance& gold, const Prediction& predicted) {
      report->add(gold, predicted);
    };
  }
  run.session->set_timeout(ParallelConfig{}.timeout_seconds);
  if (channel.is_root()) note("layout: " + runtime.describe());
  const Scores scores = evaluate(*model, rows.service, rows.evaluation);
  if (!channel.is_root()) return;
  if (report) {
    report->write();
    note("wrote intents.csv, slots.csv and errors.jsonl in " + arguments.out);
  }
  out << (arguments.json ? scores_to_json(scores).dump() + "\n"
                         : scores_to_text(rows.name, scores, nlu_report().rows));
}

}  // namespace modex
