#include "checkpoint/model_files.h"
#include "core/format.h"
#include "core/log.h"
#include "core/scores.h"
#include "run/nli/commands.h"
#include "run/stages.h"
#include "train/nli/evaluate.h"
#include "train/nli/task.h"

namespace modex {
namespace {

DataIdentity identity_of(const NliCorpus& corpus) {
  return {corpus.summary.fingerprint, split_facts(corpus.summary.rows)};
}

std::string encoder_name(const NliSpec& spec) {
  return spec.transformer ? spec.transformer->name : name_of(spec.routing.encoder);
}

std::string describe(const NliSpec& spec) {
  const RoutingConfig& config = spec.routing;
  if (!spec.routing.is_routed())
    return "unrouted " + (spec.transformer ? "transformer" : encoder_name(spec));
  return format_text(
      "{} {} modules, {} deep, routed by {} with {}", config.modules, config.layout, config.depth,
      config.learner,
      config.dispatcher == DispatcherKind::kNone
          ? format_text("a {} policy", config.policy)
          : format_text("{} dispatching to {} agents", config.dispatcher, config.clusters));
}

void announce(const NliTask& task, const NliSummary& data, const Runtime& runtime) {
  const NliSpec& spec = task.model().spec();
  note(format_text("data:   {} train, {} dev and {} test pairs of the {} variant{}",
                   data.rows[Split::kTrain], data.rows[Split::kDev], data.rows[Split::kTest],
                   task.model().description().variant, data.derived ? ", in derived splits" : ""));
  const std::string input =
      spec.transformer
          ? spec.transformer->name
          : format_text("{} vectors of width {}", spec.learns_vectors ? "learned" : "frozen",
                        spec.routing.width);
  note(format_text("model:  {}; {}, {:.2f}M parameters", describe(spec), input,
                   static_cast<double>(task.registry().parameter_count()) / 1e6));
  note("layout: " + runtime.describe());
  if (data.rows[Split::kDev] == 0)
    note("warning: there is no dev split, so the last epoch's model is kept");
}

/// Takes the task back to the run's best model, and scores that.
Assessment assess(NliTask& task, const NliSummary& data, const Progress& progress,
                  const CheckpointManager& checkpoints) {
  load_units(task.registry(), checkpoints.model());
  const NliSpec& spec = task.model().spec();
  const RoutingConfig& config = spec.routing;
  Assessment results{extent_of_run(task, progress)};
  results.summary.update({{"task", TaskKind::kNli},
                          {"variant", task.model().description().variant},
                          {"derived", data.derived},
                          {"encoder", encoder_name(spec)},
                          {"routed", spec.routing.is_routed()},
                          {"policy", config.policy},
                          {"dispatcher", config.dispatcher},
                          {"learner", config.learner},
                          {"reward", config.reward},
                          {"collaboration", config.collaboration}});
  for (const Split split : kSplits) {
    if (data.rows[split] == 0) continue;
    const NliTally tally = task.evaluate(split);
    results.summary[split_name(split)] = scores_to_json(tally.scores());
    results.evaluation = {{"split", split_name(split)}};
    results.evaluation.update(tally.breakdown());
    const bool is_root = task.layout().world().channel().is_root();
    if (is_root) warn_of_unknown_signatures(spec, tally);
    if (is_root &&
        split == (data.rows[Split::kDev] >= kFewestRowsToJudge ? Split::kDev : Split::kTrain))
      warn_if_at_chance(tally.scores().metrics[0].value, tally.top_label_share());
    if (split != Split::kTrain) continue;
    results.summary["collapsed"] = task.has_collapsed(tally);
    if (task.has_collapsed(tally) && is_root)
      note("warning: routing has collapsed: the model sends nearly all pairs down one path");
  }
  return results;
}

}  // namespace

int nli_train(const RunContext& run, const RunConfig& given, const std::filesystem::path& out,
              RunFolder* folder) {
  RunConfig config = given;
  const DeviceContext& context = run.runtime->context();
  NliCorpus corpus(config, context.world->channel());
  if (has_finished(run, out, identity_of(corpus), folder)) return 0;
  settle_schedule(run, config.train, corpus.summary.rows[Split::kTrain], folder);
  find_start(run, config, out, folder,
             [&](const Repair& repair) { repair(NliTask(config, corpus, context)); });
  NliTask task(config, corpus, context);
  check_room_to_save(run, config.checkpoint, task.model().has_room_for_snapshots());
  claim_run(run, {config, out}, identity_of(corpus), folder);
  if (folder != nullptr) announce(task, corpus.summary, *run.runtime);
  return train_to_end(run, {config, out}, folder, task, [&](const Progress& progress) {
    return assess(task, corpus.summary, progress, CheckpointManager(out));
  });
}

}  // namespace modex
