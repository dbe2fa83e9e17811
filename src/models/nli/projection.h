#pragma once

#include "models/nli/batch.h"
#include "models/nli/layers.h"
#include "models/nli/spec.h"
#include "nn/indexed.h"

namespace modex {

/// The grid of modules that words are projected through.
struct Projection {
  Projection(const UnitBuilder& builder, const NliSpec& spec);

  /// By depth. A recursive network has the same ones at each.
  std::vector<std::vector<Linear>> modules;
};

/// What Gumbel-softmax needs of the backward pass.
enum class Slopes : uint8_t { kNone, kOfScale, kOfAllModules };

/// A batch on its way through the grid, a depth at a time. Rows are grouped by module. A word is
/// computed once for each distinct path so far, and the last depth, which has no ReLU, once for
/// each sentence's sum.
class ProjectionRun {
 public:
  /// Each pair gives `copies` examples in a row, which may take different paths.
  ProjectionRun(const Projection& projection, const Parameter& vectors, PairBatch batch, int copies,
                Slopes slopes);

  /// Each example takes the module of its action. Any other action leaves it as it is.
  void advance(std::span<const int32_t> actions);
  /// The sums of the present activations: a row for each premise, then for each hypothesis.
  at::Tensor sums() const {
    return sum_rows(2 * examples_, sentence_of_token_, rows_, row_of_token_);
  }

  /// Takes the gradient of `sums` after the last depth.
  void backward(const at::Tensor& grad);
  /// [examples, 1]: the slope of the loss along a factor on a depth's input.
  const at::Tensor& scale_slopes(size_t depth) const { return stages_[depth].scale_slopes; }
  /// [examples, modules + 1]: along a share of each module's output, and of the input itself.
  const at::Tensor& module_slopes(size_t depth) const { return stages_[depth].module_slopes; }

 private:
  struct Stage {
    /// The rows of the depth before that it takes, and whose they are.
    Indices sources;
    Indices examples;
    int64_t source_rows = 0;
    /// Where each module's rows begin, and then those that no module takes.
    Indices firsts;
    at::Tensor input;
    at::Tensor output;
    /// Only at the last depth: the words in each row, each of which adds the bias.
    at::Tensor lengths;
    at::Tensor scale_slopes;
    at::Tensor module_slopes;
  };

  void pool();
  Stage group(std::span<const int32_t> actions, int modules);
  at::Tensor backward(size_t depth, const at::Tensor& grad);
  at::Tensor by_example(const Stage& stage, const at::Tensor& grad, const at::Tensor& x) const;

  const Projection* projection_;
  const Parameter* vectors_;
  Slopes slopes_;
  int64_t examples_;
  at::Tensor rows_;
  /// Example i has the tokens from offsets_[i] up to offsets_[i + 1].
  Indices offsets_;
  Indices row_of_token_;
  Indices sentence_of_token_;
  std::vector<float> sentence_lengths_;
  /// As they were before the tokens became sentences.
  Indices row_of_word_;
  Indices sentence_of_word_;
  std::vector<Stage> stages_;
};

}  // namespace modex
