#pragma once

#include <cmath>

#include "kernels/warp.h"

// Gates choose experts where the rows are. A row has a copy for each expert that it takes, and the
// copies are sorted by expert.
namespace modex::kernels {

struct GatedBranch {
  int32_t first_expert;
  int32_t experts;
  int32_t copies_per_row;
  int32_t first_row;
  int32_t first_copy;
};

struct Copy {
  /// Within its branch.
  int32_t expert;
  /// Among that expert's copies.
  int32_t place;
  float weight;
};

/// One layer's choices.
struct Choices {
  const GatedBranch* branches;
  const int32_t* branch_of_row;
  int64_t columns;  // Of the logits.
  int64_t width;    // Of the rows.
  Copy* copies;     // Row after row.
  int32_t* counts;  // By expert.

  C10_HOST_DEVICE GatedBranch branch(int64_t row) const { return branches[branch_of_row[row]]; }
  C10_HOST_DEVICE Copy* copies_of(const GatedBranch& of, int64_t row) const {
    return copies + of.first_copy + ((row - of.first_row) * of.copies_per_row);
  }
  /// Where an expert's copies start, once all rows have chosen.
  C10_HOST_DEVICE int64_t start_of(const GatedBranch& of, int32_t expert) const {
    int64_t start = of.first_copy;
    for (int32_t earlier = 0; earlier < expert; ++earlier)
      start += counts[of.first_expert + earlier];
    return start;
  }
  C10_HOST_DEVICE int64_t offset_of(const GatedBranch& of, const Copy& copy) const {
    return (start_of(of, copy.expert) + copy.place) * width;
  }
};

/// A row takes its best experts, but at most one of a family; ties go to the lower number. Their
/// weights add up to 1, so equal experts act as one. An item per row.
struct Choose {
  static constexpr bool kAtomic = true;

  Choices c;
  const int32_t* families;  // By expert.
  const float* logits;
  /// With one choice, its weight of 1 takes the gradient of the choice's log-probability.
  bool lone;
  // Training's, or null. The matrices are laid out as the logits.
  const double* loads;  // By expert.
  double balance_weight;
  double* loss;
  float* shares;
  float* logit_grads;

  C10_HOST_DEVICE void operator()(int64_t row) const {
    const GatedBranch branch = c.branch(row);
    Copy* copies = c.copies_of(branch, row);
    const float* x = logits + (row * c.columns);
    const int32_t* family = families + branch.first_expert;
    float total = 0;
    for (int32_t taken = 0; taken < branch.copies_per_row; ++taken) {
      int32_t best = -1;
      for (int32_t expert = 0; expert < branch.experts; ++expert) {
        bool free = true;
        for (int32_t i = 0; i < taken; ++i)
          free = free && family[copies[i].expert] != family[expert];
        if (free && (best < 0 || x[expert] > x[best])) best = expert;
      }
      copies[taken] = {best, add_atomically(c.counts + branch.first_expert + best, 1),
                       taken == 0 ? 1 : expf(x[best] - x[copies[0].expert])};
      total += copies[taken].weight;
    }
    for (int32_t i = 0; i < branch.copies_per_row; ++i) copies[i].weight /= total;
    if (loads != nullptr && branch.experts > 1) balance(branch, row, copies);
  }

  // A token's loss is the relative load that it expects to meet, less the 1 of an even spread.
  C10_HOST_DEVICE void balance(const GatedBranch& branch, int64_t row, const Copy* copies) const {
    const float* x = logits + (row * c.columns);
    float* share = shares + (row * c.columns);
    const double* load = loads + branch.first_expert;
    float total = 0;
    double tokens = 0;
    for (int32_t i = 0; i < branch.experts; ++i) {
      total += share[i] = expf(x[i] - x[copies[0].expert]);
      tokens += load[i];
    }
    const auto relative = [&](int32_t i) {
      return tokens > 0 ? static_cast<float>(load[i] * branch.experts / tokens) : 1;
    };
    float expected = 0;
    for (int32_t i = 0; i < branch.experts; ++i) expected += (share[i] /= total) * relative(i);
    add_atomically(loss, balance_weight * (expected - 1));
    for (int32_t i = 0; i < branch.experts; ++i) {
      logit_grads[(row * c.columns) + i] =
          static_cast<float>(balance_weight) * share[i] * (relative(i) - expected);
      if (!lone) share[i] = 0;
    }
    for (int32_t i = 0; !lone && i < branch.copies_per_row; ++i)
      share[copies[i].expert] = copies[i].weight;
  }
};

/// Makes the copies. A warp per row, and then one per branch, which notes where its experts' end.
template <typename T>
struct Scatter {
  Choices c;
  int64_t rows;
  const T* x;
  T* sorted;
  int32_t* ends;  // By expert.
  double* tally;  // By expert, or null.

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t item, Warp warp) const {
    if (item >= rows) {
      const GatedBranch branch = c.branches[item - rows];
      return warp.for_each(branch.experts, [&](int64_t i) {
        const int64_t expert = branch.first_expert + i;
        ends[expert] = static_cast<int32_t>(c.start_of(branch, static_cast<int32_t>(i) + 1));
        if (tally != nullptr) tally[expert] += c.counts[expert];
      });
    }
    const GatedBranch branch = c.branch(item);
    for (int32_t copy = 0; copy < branch.copies_per_row; ++copy) {
      T* to = sorted + c.offset_of(branch, c.copies_of(branch, item)[copy]);
      warp.for_each(c.width, [&](int64_t i) { put(to + i, get(x + (item * c.width) + i)); });
    }
  }
};

/// Adds up each row's copies. A warp per row, with `width` floats of scratch.
template <typename T>
struct Gather {
  Choices c;
  const T* sorted;
  bool weighted;
  /// Whether `out` is added to.
  bool accumulate;
  T* out;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const GatedBranch branch = c.branch(row);
    T* to = out + (row * c.width);
    float* sums = warp.scratch;
    warp.for_each(c.width, [&](int64_t i) { sums[i] = accumulate ? get(to + i) : 0; });
    for (int32_t number = 0; number < branch.copies_per_row; ++number) {
      const Copy copy = c.copies_of(branch, row)[number];
      const T* from = sorted + c.offset_of(branch, copy);
      const float weight = weighted ? copy.weight : 1;
      warp.for_each(c.width, [&](int64_t i) { sums[i] += weight * get(from + i); });
    }
    warp.for_each(c.width, [&](int64_t i) { put(to + i, sums[i]); });
  }
};

/// The weighted sum's gradient for the copies, and for the logits, which it adds. A warp per row.
template <typename T>
struct GatherBackward {
  Choices c;
  const T* sorted;
  const float* shares;
  const T* grad;
  T* grad_sorted;
  float* logit_grads;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const GatedBranch branch = c.branch(row);
    const T* from = grad + (row * c.width);
    for (int32_t number = 0; number < branch.copies_per_row; ++number) {
      const Copy copy = c.copies_of(branch, row)[number];
      const int64_t at = c.offset_of(branch, copy);
      warp.for_each(c.width,
                    [&](int64_t i) { put(grad_sorted + at + i, copy.weight * get(from + i)); });
      if (branch.experts == 1) continue;
      const float pull = copy.weight * warp.sum(c.width, [&](int64_t i) {
        return get(from + i) * get(sorted + at + i);
      });
      warp.for_each(branch.experts, [&](int64_t i) {
        const int64_t cell = (row * c.columns) + i;
        logit_grads[cell] += pull * ((i == copy.expert ? 1.0F : 0.0F) - shares[cell]);
      });
    }
  }
};

/// A branch that had tokens in a layer takes their counts as its loads. An item per layer and
/// branch.
struct SettleLoads {
  const int32_t* first_experts;  // By branch, and then the number of experts.
  int64_t branches;
  const double* tally;
  double* loads;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t layer = item / branches * first_experts[branches];
    const int64_t first = layer + first_experts[item % branches];
    const int64_t end = layer + first_experts[(item % branches) + 1];
    double tokens = 0;
    for (int64_t i = first; i < end; ++i) tokens += tally[i];
    for (int64_t i = first; tokens > 0 && i < end; ++i) loads[i] = tally[i];
  }
};

}  // namespace modex::kernels
