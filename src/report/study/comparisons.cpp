#include "report/study/comparisons.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <set>

namespace modex::reporting {

namespace {

/// The overrides that all of a variant's cells have, but for the amount of out-of-domain examples.
std::set<std::string> settings_of(const VariantResults& variant) {
  const std::vector<std::string>& first = variant.cells().front()->overrides;
  std::set<std::string> settings(first.begin(), first.end());
  for (const auto& candidate : variant.selection.candidates) {
    for (const ReportedCell* cell : candidate.cells) {
      std::erase_if(settings, [&](const std::string& setting) {
        return setting.starts_with("model.ood_ratio=") ||
               std::ranges::find(cell->overrides, setting) == cell->overrides.end();
      });
    }
  }
  return settings;
}

/// The indices of the variants of a wanted design whose settings are nearest to those of `own`.
std::vector<size_t> nearest(const std::vector<VariantResults>& variants, const VariantResults& own,
                            const std::function<bool(const Design&)>& wanted) {
  const std::set<std::string> settings = settings_of(own);
  std::vector<size_t> found;
  size_t least = std::numeric_limits<size_t>::max();
  for (size_t index = 0; index < variants.size(); ++index) {
    const VariantResults& other = variants[index];
    if (other.design.encoder != own.design.encoder || !wanted(other.design)) continue;
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(settings, settings_of(other),
                                          std::back_inserter(differences));
    if (differences.size() < least) found.clear();
    least = std::min(least, differences.size());
    if (differences.size() == least) found.push_back(index);
  }
  return found;
}

using CellPair = std::pair<const RunSummary*, const RunSummary*>;

std::vector<CellPair> finished_pairs(const VariantResults& left, const VariantResults& right,
                                     const Timestep& timestep) {
  std::vector<CellPair> pairs;
  for (const ReportedCell* cell : left.cells()) {
    if (!cell->results.finished || cell->timestep != timestep) continue;
    if (const ReportedCell* twin = finished_twin(right.cells(), *cell))
      pairs.emplace_back(&cell->results.summary, &twin->results.summary);
  }
  return pairs;
}

double ratio_of(const std::vector<CellPair>& pairs, double RunSummary::Cost::* cost) {
  double own_total = 0;
  double dense_total = 0;
  for (const auto& [own, dense] : pairs) {
    if (!std::isfinite(own->cost.*cost + dense->cost.*cost)) continue;
    own_total += own->cost.*cost;
    dense_total += dense->cost.*cost;
  }
  return dense_total > 0 ? own_total / dense_total : kMissing;
}

void add_exact_match(PooledShare& share, const RunSummary& summary) {
  share.add(metric(summary.reported(), "exact_match"), summary.reported().count);
}

}  // namespace

void compare_with_dense(std::vector<VariantResults>& variants) {
  const auto is_dense = [](const Design& design) { return design.architecture == "dense"; };
  for (VariantResults& variant : variants) {
    const std::vector<size_t> found = nearest(variants, variant, is_dense);
    if (found.empty()) continue;
    const VariantResults& dense = is_dense(variant.design) ? variant : variants[found.front()];
    variant.baseline = dense.name;
    for (TimestepResults& step : variant.timesteps) {
      const std::vector<CellPair> pairs = finished_pairs(variant, dense, step.timestep);
      step.flops_ratio = ratio_of(pairs, &RunSummary::Cost::training_flops);
      step.memory_ratio = ratio_of(pairs, &RunSummary::Cost::inference_parameters);
    }
  }
}

std::vector<LabelComparison> compare_labels(const std::vector<VariantResults>& variants) {
  std::vector<LabelComparison> comparisons;
  for (size_t without = 0; without < variants.size(); ++without) {
    const VariantResults& plain = variants[without];
    if (plain.design.architecture != "hybrid" || plain.design.out_of_domain_label) continue;
    const auto has_label = [&](const Design& design) {
      return design.architecture == "hybrid" && design.router == plain.design.router &&
             design.out_of_domain_label;
    };
    for (const size_t with : nearest(variants, plain, has_label)) {
      LabelComparison comparison{.with = with, .without = without};
      for (const TimestepResults& step : plain.timesteps) {
        PooledShare& exact_with = comparison.exact_with.emplace_back();
        PooledShare& exact_without = comparison.exact_without.emplace_back();
        for (const auto& [first, second] : finished_pairs(variants[with], plain, step.timestep)) {
          add_exact_match(exact_with, *first);
          add_exact_match(exact_without, *second);
        }
      }
      comparisons.push_back(std::move(comparison));
    }
  }
  return comparisons;
}

}  // namespace modex::reporting
