#include "models/nli/lstm.h"

#include <algorithm>
#include <numeric>

#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {

Lstm::Lstm(const UnitBuilder& builder, const std::string& name, int64_t inputs, int64_t width)
    : input(builder.linear(name + ".input", inputs, 4 * width, 1)),
      recurrent(builder.tensor(name + ".recurrent", {4 * width, width},
                               1 / std::sqrt(static_cast<double>(width)))) {}

// Longest first, so that the sentences that go on are the first rows of the step before.
void LstmRun::lay_out(std::span<const Sentence> sentences) {
  const auto count = std::ssize(sentences);
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int64_t i) { return sentences[i].size(); });
  first_rows_.resize(count);
  for (int64_t place = 0; place < count; ++place) first_rows_[order[place]] = place;

  std::vector<int32_t> number_of_word(vectors_->shape[0], -1);
  word_of_row_.assign(count, 0);  // The first states' gates are never used.
  LstmStep step{.rows = count};
  for (size_t time = 0; time < sentences[order[0]].size(); ++time) {
    step = {.first = step.first + step.rows, .before = step.first, .rows = step.rows};
    while (sentences[order[step.rows - 1]].size() <= time) --step.rows;
    steps_.push_back(step);
    for (int64_t place = 0; place < step.rows; ++place) {
      const int32_t word = sentences[order[place]][time];
      if (number_of_word[word] < 0) {
        number_of_word[word] = static_cast<int32_t>(distinct_words_.size());
        distinct_words_.push_back(word);
      }
      word_of_row_.push_back(number_of_word[word]);
    }
  }
  for (int64_t index = 0; index < count; ++index) {
    for (size_t time = 0; time < sentences[index].size(); ++time)
      token_rows_.push_back(steps_[time].first + first_rows_[index]);
    last_rows_.push_back(token_rows_.back());
    sentence_of_token_.resize(token_rows_.size(), index);
  }
}

LstmRun::LstmRun(const Lstm& lstm, const Parameter& vectors, std::span<const Sentence> sentences,
                 const at::Tensor& first_hidden)
    : lstm_(&lstm), vectors_(&vectors) {
  lay_out(sentences);
  const at::Tensor gates = gather_rows(
      lstm.input(tape_, gather_rows(vectors.value, distinct_words_), vectors.grad.defined()),
      word_of_row_);
  const auto zeros = [&] { return gates.new_zeros({gates.size(0), lstm.width()}); };
  buffers_ = {gates, zeros(), zeros()};
  if (first_hidden.defined()) add_rows(buffers_.hidden, first_rows_, first_hidden);
  const at::Tensor weight = lstm.recurrent->value.t().contiguous();
  for (const LstmStep step : steps_) {
    if (step.before > 0 || first_hidden.defined()) {
      gemm_into(gates.narrow(0, step.first, step.rows),
                buffers_.hidden.narrow(0, step.before, step.rows), weight, {.accumulate = true});
    }
    buffers_.advance(step);
  }
}

at::Tensor LstmRun::max_states() const {
  const at::Tensor states = all_states();
  const at::Tensor to = to_tensor(sentence_of_token_, states.device()).unsqueeze(1);
  return last_states().scatter_reduce_(0, to.expand_as(states), states, "amax");
}

// Tokens that tie, as unknown words can, share the gradient.
at::Tensor LstmRun::backward_from_max(const at::Tensor& grad) {
  const at::Tensor is_max = all_states().eq_(gather_rows(max_states(), sentence_of_token_));
  const at::Tensor ties = sum_rows(grad.size(0), sentence_of_token_, is_max);
  return backward_from_all(gather_rows(grad.div(ties), sentence_of_token_).mul_(is_max));
}

at::Tensor LstmRun::backward(const at::Tensor& grad, const Indices& rows) {
  const at::Tensor& gate_grads = buffers_.gates;
  const auto count = std::ssize(first_rows_);
  const at::Tensor hidden_grads = sum_rows(gate_grads.size(0), rows, grad);
  const at::Tensor cell_grads = grad.new_zeros({count, lstm_->width()});
  Indices row_before(gate_grads.size(0) - count);
  for (size_t time = steps_.size(); time-- > 0;) {
    const LstmStep step = steps_[time];
    buffers_.retreat(step, hidden_grads, cell_grads);
    gemm_into(hidden_grads.narrow(0, step.before, step.rows),
              gate_grads.narrow(0, step.first, step.rows), lstm_->recurrent->value,
              {.accumulate = true});
    std::iota(row_before.begin() + step.first - count,
              row_before.begin() + step.first - count + step.rows, step.before);
  }
  gemm_into(lstm_->recurrent->grad, gate_grads.slice(0, count).t(),
            gather_rows(buffers_.hidden, row_before), {.accumulate = true});
  gate_grads.narrow(0, 0, count).zero_();
  const at::Tensor of_words =
      tape_.backward(sum_rows(std::ssize(distinct_words_), word_of_row_, gate_grads));
  if (vectors_->grad.defined()) add_rows(vectors_->grad, distinct_words_, of_words);
  return gather_rows(hidden_grads, first_rows_);
}

}  // namespace modex
