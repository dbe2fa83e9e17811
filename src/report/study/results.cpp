#include "report/study/results.h"

#include <algorithm>
#include <set>

#include "report/study/comparisons.h"

namespace modex::reporting {

namespace {

std::vector<Timestep> timesteps_of(const CellGroup& cells) {
  std::set<Timestep> distinct;
  for (const ReportedCell* cell : cells) distinct.insert(cell->timestep);
  std::vector<Timestep> timesteps(distinct.begin(), distinct.end());
  std::ranges::stable_partition(timesteps, [](const Timestep& one) { return one.has_value(); });
  return timesteps;
}

void add_untouched_change(TimestepResults::Quartiles& quartiles, const RunResults& start,
                          const RunResults& later) {
  if (!later.summary.schedule) return;
  auto before = start.evaluation.by_domain();
  for (const auto& added : later.summary.schedule->added_intents) before.erase(added.domain);
  std::vector<double> changes;
  for (const auto& [name, now] : later.evaluation.by_domain()) {
    if (const auto then = before.find(name); then != before.end())
      changes.push_back(now.share(now.exact) - then->second.share(then->second.exact));
  }
  quartiles.first.add(quantile(changes, 0.25));
  quartiles.median.add(quantile(changes, 0.5));
  quartiles.third.add(quantile(changes, 0.75));
}

void add_new_intents(VariantResults& variant, TimestepResults& step, const ReportedCell& cell) {
  const auto& schedule = cell.results.summary.schedule;
  if (!schedule) return;
  RunEvaluation::Counts all;
  for (const auto& [domain, intent, timestep] : schedule->added_intents) {
    if (timestep != cell.timestep) continue;
    // An intent without test rows is listed all the same.
    PooledShare& share = variant.added_intents[{cell.trial, timestep, domain, intent}];
    for (const auto& [label, counts] : cell.results.evaluation.intents) {
      if (label.domain != domain || label.intent != intent) continue;
      share.add(counts.share(counts.exact), counts.rows);
      all.rows += counts.rows;
      all.exact += counts.exact;
    }
  }
  step.added_intents.add(all.share(all.exact), all.rows);
}

void add_cell(VariantResults& variant, TimestepResults& step, const ReportedCell& cell) {
  const RunSummary& summary = cell.results.summary;
  const RunEvaluation& evaluation = cell.results.evaluation;
  variant.design = summary.design;
  step.exact_match.add(metric(summary.reported(), "exact_match"), summary.reported().count);
  step.true_domain.add(metric(evaluation.true_domain, "exact_match"), evaluation.true_domain.count);
  step.training_flops.add(summary.cost.training_flops);
  step.inference_parameters.add(summary.cost.inference_parameters);
  step.shared_share.add(summary.cost.shared_share);
  for (const auto& [layer, prototype, gmm] : evaluation.layers) {
    variant.layers[layer].prototype.add(prototype);
    variant.layers[layer].gmm.add(gmm);
  }
  add_new_intents(variant, step, cell);
  if (cell.timestep.value_or(0) == 0) return;
  for (const ReportedCell* start : variant.cells()) {
    if (start->same_chain(cell) && start->timestep == 0)
      add_untouched_change(step.untouched_change, start->results, cell.results);
  }
}

VariantResults aggregate_variant(const CellGroup& cells, const std::vector<Timestep>& timesteps) {
  VariantResults variant{.name = cells.front()->variant, .selection = select_candidate(cells)};
  for (const Timestep& timestep : timesteps) {
    TimestepResults step{.timestep = timestep};
    for (const ReportedCell* cell : variant.cells()) {
      if (cell->timestep != timestep) continue;
      step.planned_runs += 1;
      if (cell->results.finished) add_cell(variant, step, *cell);
    }
    variant.timesteps.push_back(step);
  }
  return variant;
}

}  // namespace

bool StudyResults::is_selected(const ReportedCell& cell) const {
  return std::ranges::any_of(variants, [&](const VariantResults& variant) {
    return variant.name == cell.variant && variant.selection.selected().name == cell.candidate;
  });
}

StudyResults aggregate_study(const std::vector<ReportedCell>& cells) {
  StudyResults study;
  for (const ReportedCell& cell : cells) {
    const RunSummary& summary = cell.results.summary;
    study.cells.push_back(&cell);
    study.finished += cell.results.finished ? 1 : 0;
    study.reports_dev |= summary.test.metrics.empty() && !summary.dev.metrics.empty();
  }
  study.timesteps = timesteps_of(study.cells);
  for (const CellGroup& variant : group_by(study.cells, &ReportedCell::variant))
    study.variants.push_back(aggregate_variant(variant, study.timesteps));
  compare_with_dense(study.variants);
  study.label_comparisons = compare_labels(study.variants);
  return study;
}

}  // namespace modex::reporting
