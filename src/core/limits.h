#pragma once

#include <cstddef>

#include "core/error.h"

// docs/limits.md states these.
namespace modex {

/// In bytes. It also bounds a table's row and a CoNLL sentence, which may take several lines.
constexpr size_t kLongestLine = size_t{1} << 20;
constexpr size_t kDeepestRow = 64;
constexpr size_t kMostRowFields = 10'000;
/// In characters. It also bounds a phrase of a lookup or a synonym.
constexpr size_t kLongestLabel = 256;
constexpr size_t kMostDomains = 1'000;
constexpr size_t kMostIntents = 10'000;
constexpr size_t kMostSlotNames = 10'000;

/// Of a source, counted once for each domain that gets them.
constexpr size_t kMostRuleEntries = 1'000'000;
constexpr size_t kMostRegexes = 1'000;
/// In characters.
constexpr int kLongestMatchedText = 10'000;

/// What `serve` takes: the characters of a text, and the texts of a request.
constexpr size_t kLongestServedText = 10'000;
constexpr size_t kLargestServedBatch = 1'000;

constexpr size_t kLargestJson = size_t{256} << 20;
constexpr size_t kLargestYaml = size_t{64} << 20;
constexpr size_t kDeepestYaml = 64;
constexpr size_t kMostYamlNodes = 1'000'000;
/// What all the aliases of a file may stand for.
constexpr size_t kMostAliasedNodes = 100'000;
constexpr size_t kMostAliasedBytes = size_t{16} << 20;

/// Input past a limit. Unlike a bad row, it ends the reading at once.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace modex
