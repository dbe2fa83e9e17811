#pragma once

#include "core/scores.h"
#include "data/service/service.h"
#include "infer/nlu/breakdown.h"
#include "infer/nlu/predict.h"
#include "train/nlu/calibrate.h"

namespace modex {

struct Evaluation {
  Split split = Split::kTest;
  /// Empty for all.
  std::vector<std::string> domains;
  DomainRouting routing;
  /// Whether each row goes to its true domain, in place of the router's choice.
  bool true_domain = false;
  /// If set, rank 0's receives all rows.
  Breakdown* breakdown = nullptr;
  /// In place of `split`.
  bool all_splits = false;
  /// If all ranks set it, rank 0's is called with every row, in the store's order.
  std::function<void(const Utterance& gold, const Prediction& predicted)> on_row;
  /// If set, it receives this rank's rows that are in scope. The scores then leave out rejections,
  /// as those will change with the calibration that it is for.
  std::vector<Evidence>* evidence = nullptr;
};

/// Each row goes to exactly one rank, and all ranks get the same scores.
Scores evaluate(const ShardedNluModel& model, NluService& service, const Evaluation& evaluation);

}  // namespace modex
