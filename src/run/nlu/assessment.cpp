#include "run/nlu/assessment.h"

#include <cmath>

#include "core/scores.h"
#include "train/nlu/cost.h"
#include "train/nlu/evaluate.h"
#include "train/nlu/router_fit.h"

namespace modex {
namespace {

Json ranks_to_json(const NluTask& task, Channel& channel) {
  const Placement& placement = task.layout().placement();
  const UnitRegistry& registry = task.registry();
  const std::vector<int64_t> state =
      registry.state_bytes(placement, registry.buckets(), registry.precision());
  Json ranks = Json::array();
  for (int rank = 0;
       const auto [shared, expert] : channel.all_gather(task.tokens(), "the ranks' loads")) {
    ranks.push_back({{"rank", rank},
                     {"experts", experts_held_by(task.model().spec(), placement, rank)},
                     {"shared_tokens", shared},
                     {"expert_tokens", expert},
                     {"state_bytes", state[rank]}});
    ++rank;
  }
  return ranks;
}

Json facts_of(const NluTask& task, const NluCorpus& corpus, NluView view,
              const Progress& progress) {
  const NluSpec& spec = task.model().spec();
  const Footprint footprint = footprint_of(spec, task.registry());
  Json facts = extent_of_run(task, progress);
  facts.update({{"architecture", spec.architecture},
                {"router", spec.router},
                {"encoder", spec.encoder_name},
                {"out_of_domain_label", spec.out_of_domain_label},
                {"cost",
                 {{"training_flops", task.flops().model + task.flops().router},
                  {"router_flops", task.flops().router},
                  {"inference_parameters", footprint.inference_parameters},
                  {"shared_share", footprint.shared_share}}}});
  if (view.timestep == NluView::kAllRows) return facts;
  Json added = Json::array();
  for (const auto& [domain, intent, timestep] : corpus.summary.schedule)
    added.push_back({{"domain", domain}, {"intent", intent}, {"timestep", timestep}});
  facts["schedule"] = {
      {"timestep", view.timestep}, {"trial", view.trial}, {"added_intents", added}};
  return facts;
}

Json layers_to_json(const std::vector<LayerAccuracy>& accuracies) {
  Json layers = Json::array();
  for (const auto& [prototype, mixture] : accuracies)
    layers.push_back({{"layer", layers.size()}, {"prototype", prototype}, {"gmm", mixture}});
  return layers;
}

void check_for_chance(const Scores& scores, const Breakdown& breakdown, const Channel& channel) {
  if (!channel.is_root()) return;
  const auto intents = std::ranges::find(scores.metrics, "intent_accuracy", &Scores::Metric::name);
  if (!std::isnan(intents->value)) warn_if_at_chance(intents->value, breakdown.top_intent_share());
}

}  // namespace

Assessment assess(NluTask& task, NluCorpus& corpus, const RunConfig& config,
                  const Progress& progress, const CheckpointManager& checkpoints) {
  const ShardedNluModel& model = task.model();
  NluService& service = corpus.service;
  const PerSplit<int64_t>& rows = corpus.summary.rows;
  Json summary = facts_of(task, corpus, config.data.view, progress);
  Json evaluation = {{"ranks", ranks_to_json(task, service.channel())}};
  if (progress.best_dev) summary["dev"] = scores_to_json(*progress.best_dev);
  const Split split = rows[Split::kTest] > 0 ? Split::kTest : Split::kDev;
  if (model.spec().is_classifier()) return {summary, evaluation};

  task.go_back_to(checkpoints.model());
  const bool enough_held_out = rows[split] >= kFewestRowsToJudge;
  if (!enough_held_out) {
    Breakdown trained;
    check_for_chance(evaluate(model, service, {.split = Split::kTrain, .breakdown = &trained}),
                     trained, service.channel());
  }
  if (rows[split] == 0) return {summary, evaluation};
  // An update chose its epoch on the trained domains alone.
  if (task.is_minor_update() && split == Split::kTest && rows[Split::kDev] > 0)
    summary["dev"] = scores_to_json(evaluate(model, service, {Split::kDev}));
  Breakdown breakdown;
  const Scores scores = evaluate(model, service, {.split = split, .breakdown = &breakdown});
  if (enough_held_out) check_for_chance(scores, breakdown, service.channel());
  summary[split_name(split)] = scores_to_json(scores);
  evaluation["split"] = split_name(split);
  if (model.network().has_router())
    evaluation["true_domain"] =
        scores_to_json(evaluate(model, service, {.split = split, .true_domain = true}));
  evaluation.update(breakdown.to_json());
  if (config.report.layers && model.spec().shared_layers > 0 && !task.is_minor_update())
    evaluation["layers"] = layers_to_json(probe_layers(model, service, split));
  return {summary, evaluation};
}

}  // namespace modex
