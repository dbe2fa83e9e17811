#pragma once

#include <optional>
#include <span>
#include <string>

#include "run/commands.h"
#include "run/nlu/split_check.h"
#include "train/nlu/evaluate.h"

namespace modex {

/// The rows that `eval` or `diff` has been asked to score. All ranks build it together.
struct ScoredRows {
  /// Rows that name no domain are matched to the `known` ones.
  ScoredRows(Channel& channel, const EvalArguments& arguments, std::span<const Domain> known);

  /// Throws if the rows pass for held out, but the model may have been trained on them.
  void check_unseen(const SplitCheck& check);

  /// Of those rows, with the routing that was asked for.
  Evaluation evaluation;
  /// The split's, or "all".
  std::string name;
  NluService service;
  /// The names and intents of the rows' domains.
  std::vector<Domain> domains;
};

}  // namespace modex
