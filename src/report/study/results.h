#pragma once

#include <string>
#include <vector>

#include "report/study/selection.h"
#include "report/study/statistics.h"

namespace modex::reporting {

/// A variant's selected candidate at one timestep, over all seeds and trials that have finished.
struct TimestepResults {
  /// Of the change in exact match since t=0, over the domains that the schedule never touches.
  struct Quartiles {
    Mean first;
    Mean median;
    Mean third;
  };

  Timestep timestep;
  int64_t planned_runs = 0;
  PooledShare exact_match;
  PooledShare true_domain;
  /// On the intents that this timestep adds.
  PooledShare added_intents;
  Quartiles untouched_change;
  Mean training_flops;
  Mean inference_parameters;
  Mean shared_share;
  /// To the baseline's cells of the same seed and trial.
  double flops_ratio = kMissing;
  double memory_ratio = kMissing;
};

struct VariantResults {
  struct Layer {
    Mean prototype;
    Mean gmm;
  };

  struct AddedIntent {
    int64_t trial = 0;
    int64_t timestep = 0;
    std::string domain;
    std::string intent;
    auto operator<=>(const AddedIntent&) const = default;
  };

  std::string name;
  CandidateSelection selection;
  /// Empty until a cell has finished.
  Design design;
  /// The dense variant that the ratios refer to, if there is one.
  std::string baseline;
  /// One for each of the study's timesteps.
  std::vector<TimestepResults> timesteps;
  std::map<int64_t, Layer> layers;
  std::map<AddedIntent, PooledShare> added_intents;

  const CellGroup& cells() const { return selection.selected().cells; }
};

/// Two hybrid variants, with and without the out-of-domain label, on the cells both have finished.
struct LabelComparison {
  /// Indices of variants.
  size_t with = 0;
  size_t without = 0;
  /// By the study's timesteps.
  std::vector<PooledShare> exact_with;
  std::vector<PooledShare> exact_without;
};

struct StudyResults {
  CellGroup cells;
  int64_t finished = 0;
  /// Whether some scores are of dev, for want of a test split.
  bool reports_dev = false;
  /// In order, with runs on all the data last.
  std::vector<Timestep> timesteps;
  std::vector<VariantResults> variants;
  std::vector<LabelComparison> label_comparisons;

  bool is_selected(const ReportedCell& cell) const;
};

/// The results point into `cells`.
StudyResults aggregate_study(const std::vector<ReportedCell>& cells);

}  // namespace modex::reporting
