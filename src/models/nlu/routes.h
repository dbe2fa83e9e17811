#pragma once

#include <span>
#include <vector>

#include "nn/packing.h"
#include "text/encoding.h"

namespace modex {

/// Sends one utterance of a batch through one branch. An utterance may have several routes.
struct Route {
  int64_t utterance = 0;
  int branch = 0;
  /// The words that need slot scores: none for an out-of-domain example.
  std::span<const Anchor> words;
};

/// The rows that a list of routes takes through the top of the model, one sequence per route.
struct RoutedBatch {
  /// `routes` must be sorted by branch.
  RoutedBatch(const Packing& utterances, std::span<const Route> routes, size_t branches);

  PackingPtr packing;
  at::Tensor source_rows;  // [tokens] int64: where each row is in the trunk's output
  at::Tensor word_rows;    // [words] int64: the row that each word is read from
  at::Tensor word_shifts;  // [words] int64, or undefined when no two words share a piece
  // By branch.
  std::vector<int64_t> route_counts;
  std::vector<int64_t> token_counts;
  std::vector<int64_t> word_counts;
};

}  // namespace modex
