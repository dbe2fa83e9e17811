#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "parallel/layout.h"

namespace modex {

/// How rows reach their experts and come back. Without gates, one plan serves every expert layer.
/// It serves forward and backward: `combine` undoes `dispatch`, so each is the other's gradient. No
/// row is dropped.
class ExchangePlan {
 public:
  struct Segment {
    int expert = 0;
    int64_t rows = 0;
  };

  /// `demand[member * experts + expert]` counts the rows that a member of the group has for an
  /// expert. Building a plan from it takes no communication.
  ExchangePlan(const Layout& layout, std::span<const int64_t> demand, at::Device device);

  /// For routes that only this rank knows: all ranks of the group swap their counts first.
  static ExchangePlan negotiate(const Layout& layout, std::span<const int64_t> rows_per_expert,
                                at::Device device);

  /// Takes this rank's rows, sorted by expert. Returns the rows for the copies held here.
  at::Tensor dispatch(const at::Tensor& rows) const;
  at::Tensor combine(const at::Tensor& rows) const;

  /// What `dispatch` returns, in order: a segment for each expert held here, even if it has no
  /// rows.
  const std::vector<Segment>& segments() const { return segments_; }
  /// Whether all members' rows are at their experts already.
  bool moves_nothing() const { return moves_nothing_; }
  Communicator& group() const { return *group_; }

 private:
  /// A reordering of rows and its inverse; both undefined when it changes nothing.
  struct Permutation {
    at::Tensor forward;
    at::Tensor inverse;
  };
  static Permutation permutation(const std::vector<int64_t>& order, at::Device device);

  Communicator* group_;
  std::vector<int64_t> send_rows_;
  std::vector<int64_t> receive_rows_;
  Permutation by_owner_;
  Permutation by_expert_;
  std::vector<Segment> segments_;
  bool moves_nothing_ = true;
};

}  // namespace modex
