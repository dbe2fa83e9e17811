#pragma once

#include <string_view>
#include <vector>

#include "text/affixes.h"
#include "text/tokenizer.h"

namespace modex {

/// Where the model reads a word's tag.
struct Anchor {
  /// The word's first piece, as an index into `Encoding::ids`.
  int32_t piece = 0;
  /// How many earlier words start in that same piece, as Chinese characters often do.
  int32_t shift = 0;
  bool operator==(const Anchor&) const = default;
};

struct Encoding {
  /// Framed by the tokenizer's first and last ids.
  std::vector<int32_t> ids;
  std::vector<Range> words;
  /// One per word, except for the words that truncation cut off.
  std::vector<Anchor> anchors;
  bool truncated = false;
};

/// Tokenizes `text`, keeping at most `most_ids` ids. The `affixes` cut its words, but not its
/// pieces.
Encoding encode(const Tokenizer& tokenizer, std::string_view text, int64_t most_ids,
                const Affixes& affixes = {});

}  // namespace modex
