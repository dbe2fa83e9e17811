#pragma once

#include <cstdint>

// What the reader and writer of a store of pairs agree on. docs/pairs.md describes it.
namespace modex::pair_format {

// The columns of /rows. A premise starts where the row before ends.
enum PairColumn : uint8_t {
  kPremiseEnd,
  kHypothesisEnd,
  kLabel,
  kSignature,
  kConstruction,
  kFile,
  kLine,
  kPairColumns
};

}  // namespace modex::pair_format
