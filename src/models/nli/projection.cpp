#include "models/nli/projection.h"

#include <ATen/ops/cat.h>

#include <utility>

#include "core/format.h"
#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

// A sum of some ten words then starts at the scale of one.
constexpr double kLastGain = 0.3;

/// With `lengths`, x holds sums of so many words.
void apply(const Linear& module, const at::Tensor& x, const at::Tensor& lengths,
           const at::Tensor& out) {
  if (lengths.defined()) {
    gemm_into(out, x, module.weight->value.t());
    out.addcmul_(lengths, module.bias->value);
  } else {
    gemm_into(out, x, module.weight->value.t(), {.bias = module.bias->value});
    out.relu_();
  }
}

at::Tensor part_of(const at::Tensor& x, const Indices& firsts, size_t module) {
  return x.defined() ? x.slice(0, firsts[module], firsts[module + 1]) : x;
}

}  // namespace

Projection::Projection(const UnitBuilder& builder, const NliSpec& spec) {
  const RoutingConfig& config = spec.routing;
  for (int depth = 0; !spec.transformer && depth < config.depth; ++depth) {
    if (depth > 0 && spec.routing.is_recursive()) {
      modules.push_back(modules.front());
      continue;
    }
    const bool last = depth + 1 == config.depth;
    std::vector<Linear>& choices = modules.emplace_back();
    for (int module = 0; module < config.modules; ++module) {
      choices.push_back(builder.linear(format_text("modules.{}.{}", depth, module), config.width,
                                       config.width, last ? kLastGain : UnitBuilder::kReluGain));
    }
  }
}

ProjectionRun::ProjectionRun(const Projection& projection, const Parameter& vectors,
                             PairBatch batch, int copies, Slopes slopes)
    : projection_(&projection),
      vectors_(&vectors),
      slopes_(slopes),
      examples_(std::ssize(batch) * copies),
      rows_(vectors.value),
      offsets_(1),
      sentence_lengths_(2 * examples_) {
  const auto add = [&](Sentence words, int64_t sentence) {
    for (const int32_t word : words) {
      row_of_token_.push_back(word);
      sentence_of_token_.push_back(sentence);
    }
    sentence_lengths_[sentence] = static_cast<float>(words.size());
  };
  for (int64_t i = 0; i < examples_; ++i) {
    add(batch[i / copies].premise, i);
    add(batch[i / copies].hypothesis, examples_ + i);
    offsets_.push_back(std::ssize(row_of_token_));
  }
}

void ProjectionRun::pool() {
  rows_ = sums();
  row_of_word_ = std::exchange(row_of_token_, {});
  for (int64_t i = 0; i < examples_; ++i) {
    row_of_token_.push_back(i);
    row_of_token_.push_back(examples_ + i);
    offsets_[i + 1] = 2 * (i + 1);
  }
  sentence_of_word_ = std::exchange(sentence_of_token_, row_of_token_);
}

ProjectionRun::Stage ProjectionRun::group(std::span<const int32_t> actions, int modules) {
  Stage stage{.source_rows = rows_.size(0)};
  Indices latest_copy(stage.source_rows, -1);
  for (int module = 0; module <= modules; ++module) {
    int64_t shared_from = stage.firsts.emplace_back(std::ssize(stage.sources));
    for (int64_t i = 0; i < examples_; ++i) {
      if ((actions[i] < 0 ? modules : actions[i]) != module) continue;
      // Slopes are per example, so examples cannot share rows.
      if (slopes_ != Slopes::kNone) shared_from = std::ssize(stage.sources);
      for (int64_t token = offsets_[i]; token < offsets_[i + 1]; ++token) {
        int64_t& copy = latest_copy[row_of_token_[token]];
        if (copy < shared_from) {
          copy = std::ssize(stage.sources);
          stage.sources.push_back(row_of_token_[token]);
          stage.examples.push_back(i);
        }
        row_of_token_[token] = copy;
      }
    }
  }
  stage.firsts.push_back(std::ssize(stage.sources));
  return stage;
}

void ProjectionRun::advance(std::span<const int32_t> actions) {
  const std::vector<Linear>& modules = projection_->modules[stages_.size()];
  const bool last = stages_.size() + 1 == projection_->modules.size();
  if (last) pool();
  Stage& stage = stages_.emplace_back(group(actions, static_cast<int>(modules.size())));
  stage.input = gather_rows(rows_, stage.sources);
  if (last)
    stage.lengths =
        gather_rows(to_tensor(sentence_lengths_, rows_.device()).unsqueeze(1), stage.sources);
  rows_ = stage.output = stage.input.new_empty(stage.input.sizes());
  for (size_t module = 0; module <= modules.size(); ++module) {
    if (stage.firsts[module] == stage.firsts[module + 1]) continue;
    const auto part = [&](const at::Tensor& x) { return part_of(x, stage.firsts, module); };
    if (module == modules.size()) {
      part(stage.output).copy_(part(stage.input));
    } else {
      apply(modules[module], part(stage.input), part(stage.lengths), part(stage.output));
    }
  }
}

at::Tensor ProjectionRun::by_example(const Stage& stage, const at::Tensor& grad,
                                     const at::Tensor& x) const {
  return sum_rows(examples_, stage.examples, grad.mul(x).sum(1, /*keepdim=*/true));
}

at::Tensor ProjectionRun::backward(size_t depth, const at::Tensor& grad) {
  const std::vector<Linear>& modules = projection_->modules[depth];
  Stage& stage = stages_[depth];
  if (slopes_ == Slopes::kOfAllModules) {
    std::vector<at::Tensor> slopes;
    const at::Tensor output = grad.new_empty(grad.sizes());
    for (const Linear& module : modules) {
      apply(module, stage.input, stage.lengths, output);
      slopes.push_back(by_example(stage, grad, output));
    }
    slopes.push_back(by_example(stage, grad, stage.input));
    stage.module_slopes = at::cat(slopes, 1);
  }
  const bool input_learns = depth > 0 || vectors_->grad.defined() || slopes_ != Slopes::kNone;
  at::Tensor of_input = input_learns ? grad.new_empty(grad.sizes()) : at::Tensor();
  for (size_t module = 0; module <= modules.size(); ++module) {
    if (stage.firsts[module] == stage.firsts[module + 1]) continue;
    const auto part = [&](const at::Tensor& x) { return part_of(x, stage.firsts, module); };
    const at::Tensor own = part(grad);
    const at::Tensor own_input = part(of_input);
    if (module == modules.size()) {
      if (input_learns) own_input.copy_(own);
      continue;
    }
    const auto& [weight, bias] = modules[module];
    if (!stage.lengths.defined()) relu_backward(own, part(stage.output));
    gemm_into(weight->grad, own.t(), part(stage.input), {.accumulate = true});
    bias->grad.add_((stage.lengths.defined() ? own.mul(part(stage.lengths)) : own).sum(0));
    if (input_learns) gemm_into(own_input, own, weight->value);
  }
  if (slopes_ != Slopes::kNone) stage.scale_slopes = by_example(stage, of_input, stage.input);
  return of_input;
}

void ProjectionRun::backward(const at::Tensor& grad) {
  // The gradient of row `to[i]` of a depth's output gains row `from[i]` of `above`.
  at::Tensor above = grad;
  Indices to = row_of_token_;
  Indices from = sentence_of_token_;
  for (size_t depth = stages_.size(); depth-- > 0;) {
    const Stage& stage = stages_[depth];
    above = backward(depth, sum_rows(stage.output.size(0), to, above, from));
    if (!above.defined()) return;
    if (stage.lengths.defined()) {
      above = sum_rows(stage.source_rows, stage.sources, above);
      to = row_of_word_;
      from = sentence_of_word_;
    } else {
      to = stage.sources;
      from.clear();
    }
  }
  if (vectors_->grad.defined()) add_rows(vectors_->grad, to, above, from);
}

}  // namespace modex
