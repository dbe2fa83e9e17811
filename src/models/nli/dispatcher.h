#pragma once

#include <optional>

#include "models/nli/autoencoder.h"
#include "models/nli/lstm.h"

namespace modex {

/// The weights of a dispatcher that learns: its encoder of premises, its policy, and perhaps an
/// autoencoder.
struct Dispatcher {
  enum class Input : uint8_t { kSum, kAttention, kCounts, kSequence };

  /// `word_vectors` must be frozen.
  Dispatcher(const UnitBuilder& policy_unit, const UnitBuilder& autoencoder_unit,
             const NliSpec& spec, const Parameter& word_vectors);

  /// Credit from every path is weak while the dispatcher treats all premises alike.
  static double policy_gain(const RoutingConfig& config) {
    return config.has_fixed_paths() ? 2 : Perceptron::kQuietGain;
  }

  const Parameter* vectors;
  Input encoding;
  /// Whether a sequence is encoded by the maximum of the LSTM's states, and not by the last.
  bool pools;
  /// As NliSpec::autoencoder_words.
  int64_t words;
  /// Of the encoding.
  int64_t width;
  Perceptron policy;
  std::optional<Linear> attention;
  std::optional<Lstm> encoder;
  std::optional<Autoencoder> autoencoder;
  std::optional<Lstm> decoder;
  /// To the words, and then the end of the sentence.
  std::optional<Linear> next_word;
};

/// A dispatcher's pass over a batch.
class DispatcherRun {
 public:
  DispatcherRun(const Dispatcher& dispatcher, PairBatch batch);

  /// As Decisions::outputs.
  const at::Tensor& outputs() const { return outputs_; }
  /// Returns each example's reconstruction loss, and adds `weight` times their gradients.
  at::Tensor learn_to_reconstruct(std::span<const int32_t> clusters, double weight);
  /// Takes the gradient of `outputs`.
  void backward(const at::Tensor& grad);

 private:
  at::Tensor encode();
  at::Tensor count_words() const;
  at::Tensor attend(const Linear& attention);
  /// Replaces `rebuilt` by its gradient.
  at::Tensor decode(const Lstm& decoder, const Linear& next_word, at::Tensor& rebuilt,
                    double weight) const;

  const Dispatcher* dispatcher_;
  std::vector<Sentence> premises_;
  Tape tape_ = Tape::training(0);
  std::optional<LstmRun> lstm_;
  at::Tensor encoded_;
  at::Tensor outputs_;
  /// The gradient of `encoded_` through the autoencoder, if its encoder learns from that.
  at::Tensor from_decoder_;
};

}  // namespace modex
