#pragma once

#include "models/nli/batch.h"
#include "models/nli/layers.h"
#include "models/nli/lstm_cell.h"
#include "nn/indexed.h"

namespace modex {

/// One layer, one way.
struct Lstm {
  Lstm(const UnitBuilder& builder, const std::string& name, int64_t inputs, int64_t width);

  int64_t width() const { return recurrent->shape[1]; }

  Linear input;                // To the four gates
  const Parameter* recurrent;  // [4 * width, width]
};

/// An LSTM's pass over sentences, with no padding: each step takes only those that still go on.
class LstmRun {
 public:
  /// `first_hidden` has a row for each sentence, or is undefined for zeros.
  LstmRun(const Lstm& lstm, const Parameter& vectors, std::span<const Sentence> sentences,
          const at::Tensor& first_hidden = {});

  /// Each sentence's state after its last word.
  at::Tensor last_states() const { return gather_rows(buffers_.hidden, last_rows_); }
  /// The state after each word, with the sentences end to end.
  at::Tensor all_states() const { return gather_rows(buffers_.hidden, token_rows_); }
  /// The largest value that each unit takes in each sentence.
  at::Tensor max_states() const;

  /// Each takes the gradient of those states, once, and returns that of `first_hidden`.
  at::Tensor backward_from_last(const at::Tensor& grad) { return backward(grad, last_rows_); }
  at::Tensor backward_from_all(const at::Tensor& grad) { return backward(grad, token_rows_); }
  at::Tensor backward_from_max(const at::Tensor& grad);

 private:
  void lay_out(std::span<const Sentence> sentences);
  at::Tensor backward(const at::Tensor& grad, const Indices& rows);

  const Lstm* lstm_;
  const Parameter* vectors_;
  Tape tape_ = Tape::training(0);
  LstmBuffers buffers_;
  std::vector<LstmStep> steps_;
  /// Each word is multiplied once, however often it occurs.
  Indices distinct_words_;
  Indices word_of_row_;
  // Two by sentence, and two by token.
  Indices first_rows_;
  Indices last_rows_;
  Indices token_rows_;
  Indices sentence_of_token_;
};

}  // namespace modex
