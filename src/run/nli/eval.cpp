#include <ostream>

#include "core/format.h"
#include "core/log.h"
#include "data/nli/import.h"
#include "report/scores_format.h"
#include "report/task_report.h"
#include "run/nli/commands.h"
#include "run/runtime.h"
#include "train/nli/evaluate.h"

namespace modex {
namespace {

// Derived splits depend on the signatures, so a source must be read as it was in training.
std::string find_store(const EvalArguments& arguments, const NliDescription& model) {
  DataConfig source{.path = arguments.data, .source = arguments.source};
  const bool inherits = arguments.signature_key.empty() && !is_hdf5(source.path);
  source.signature_key = inherits ? model.signature_key : arguments.signature_key;
  try {
    return nli_store_for(source);
  } catch (const InputError&) {
    if (!inherits || model.signature_key.empty()) throw;
  }
  source.signature_key.clear();  // Another source need not have that field.
  return nli_store_for(source);
}

}  // namespace

void nli_eval(const RunContext& run, const EvalArguments& arguments, std::ostream& out) {
  const std::optional<Split> named_split = split_argument(arguments.split);
  if (!named_split || !arguments.out.empty())
    throw InputError("--split all and --out are for a model of intents and slots");
  const Split split = *named_split;
  const Runtime& runtime = *run.runtime;
  if (arguments.true_domain || arguments.view.timestep != NluView::kAllRows ||
      arguments.routing.mixing != 0 || arguments.routing.fallback || arguments.routing.threshold) {
    throw InputError("{} is a model of sentence pairs, which has no domains or timesteps",
                     arguments.model);
  }
  Channel& channel = run.session->world().channel();
  const auto model = NliModel::load(arguments.model, runtime.context());
  const Variant variant = arguments.variant.value_or(model->description().variant);
  const std::string store =
      channel.from_root("the data", [&] { return find_store(arguments, model->description()); });
  NliService service(channel, 1, store, {variant});
  const NliSummary data = service.summary();
  if (data.rows[split] == 0) {
    throw InputError("{} has no {} rows in the {} variant; choose another --split or --variant",
                     arguments.data, split_name(split), variant);
  }
  check_signatures(model->spec().routing, data, split);
  run.session->set_timeout(ParallelConfig{}.timeout_seconds);
  if (channel.is_root()) {
    note(format_text("data:   the {} variant{}", variant,
                     data.derived ? ", in derived splits" : ""));
    if (data.derived && variant != model->description().variant) {
      note(
          format_text("warning: the model was trained on the {} variant, whose training split may "
                      "hold these rows",
                      model->description().variant));
    }
    note("layout: " + runtime.describe());
  }
  EncodedSplit rows(*model, data, split, 0);
  const NliTally tally = evaluate_nli(*model, service, rows);
  if (!channel.is_root()) return;
  warn_of_unknown_signatures(model->spec(), tally);
  const Scores scores = tally.scores();
  out << (arguments.json ? scores_to_json(scores).dump() + "\n"
                         : scores_to_text(split_name(split), scores, nli_report().rows));
}

}  // namespace modex
