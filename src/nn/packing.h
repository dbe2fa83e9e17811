#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

namespace modex {

/// How sequences lie end to end in the rows of a [tokens, width] matrix, with no padding.
struct Packing {
  /// Sequence s is the rows from offsets[s] up to offsets[s + 1].
  std::vector<int64_t> offsets;
  /// Each sequence's seed for dropout, which is why its masks are the same on any rank.
  std::vector<uint64_t> seeds;
  at::Tensor first_row;  // [sequences + 1] int64: the offsets
  at::Tensor position;   // [tokens] int64: the row's place in its sequence
  at::Tensor key;        // [tokens] int64: its 32-bit dropout key
  /// Attention pairs each token with all of its sequence.
  int64_t pairs = 0;
  at::Tensor first_pair;  // [sequences + 1] int64: the pairs of all earlier sequences

  int64_t sequences() const { return std::ssize(seeds); }
  int64_t tokens() const { return offsets.back(); }
  int64_t length(int64_t s) const { return offsets[s + 1] - offsets[s]; }
  int64_t longest() const;
};

/// Shared, because the steps of the backward pass keep it.
using PackingPtr = std::shared_ptr<const Packing>;

PackingPtr pack(std::span<const int64_t> lengths, std::vector<uint64_t> seeds, at::Device device);

}  // namespace modex
