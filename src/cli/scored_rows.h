#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/commands.h"
#include "train/evaluate.h"

namespace modex {

/// The rows that `eval` or `diff` has been asked to score. All ranks build it together.
struct ScoredRows {
  /// Rows that name no domain are matched to the `known` ones.
  ScoredRows(Channel& channel, const EvalArguments& arguments, std::span<const Domain> known);

  /// Of those rows, with the routing that was asked for.
  Evaluation evaluation;
  /// The split's, or "all".
  std::string name;
  DatasetService service;
  /// The names and intents of the rows' domains.
  std::vector<Domain> domains;
};

/// Nothing for "all".
std::optional<Split> split_argument(const std::string& name);

}  // namespace modex
