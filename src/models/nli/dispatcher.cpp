#include "models/nli/dispatcher.h"

#include <ATen/ops/sigmoid_backward.h>

#include "kernels/tensors.h"

namespace modex {
namespace {

using Input = Dispatcher::Input;

Input encoding_of(DispatcherKind dispatcher) {
  if (dispatcher == DispatcherKind::kAe) return Input::kSum;
  if (dispatcher == DispatcherKind::kAeAttention) return Input::kAttention;
  return dispatcher == DispatcherKind::kAeOnehot ? Input::kCounts : Input::kSequence;
}

int64_t width_of(Input encoding, const NliSpec& spec) {
  if (encoding == Input::kCounts) return spec.autoencoder_words();
  return encoding == Input::kSequence ? spec.routing.lstm_width : spec.routing.width;
}

}  // namespace

Dispatcher::Dispatcher(const UnitBuilder& policy_unit, const UnitBuilder& autoencoder_unit,
                       const NliSpec& spec, const Parameter& word_vectors)
    : vectors(&word_vectors),
      encoding(encoding_of(spec.routing.dispatcher)),
      pools(spec.routing.has_fixed_paths()),
      words(spec.autoencoder_words()),
      width(width_of(encoding, spec)),
      policy(policy_unit, "dispatcher.policy", width,
             spec.has_autoencoder() ? spec.routing.autoencoder.width : 0, spec.routing.clusters + 1,
             policy_gain(spec.routing)) {
  const RoutingConfig& config = spec.routing;
  if (encoding == Input::kAttention)
    attention = policy_unit.linear("dispatcher.attention", width, 1, 1);
  if (encoding == Input::kSequence)
    encoder.emplace(policy_unit, "dispatcher.encoder", config.width, width);
  if (!spec.has_autoencoder()) return;
  autoencoder.emplace(autoencoder_unit, config, width);
  if (encoding != Input::kSequence) return;
  decoder.emplace(autoencoder_unit, "autoencoder.decoder", config.width, width);
  next_word = autoencoder_unit.linear("autoencoder.next_word", width, words + 1, 1);
}

DispatcherRun::DispatcherRun(const Dispatcher& dispatcher, PairBatch batch)
    : dispatcher_(&dispatcher), premises_(premises_of(batch)) {
  encoded_ = encode();
  outputs_ = dispatcher.policy(tape_, encoded_, dispatcher.attention || dispatcher.encoder);
}

at::Tensor DispatcherRun::encode() {
  const Parameter& vectors = *dispatcher_->vectors;
  if (const auto& encoder = dispatcher_->encoder) {
    const LstmRun& run = lstm_.emplace(*encoder, vectors, premises_);
    return dispatcher_->pools ? run.max_states() : run.last_states();
  }
  if (const auto& attention = dispatcher_->attention) return attend(*attention);
  if (dispatcher_->encoding == Input::kCounts) return count_words();
  const Tokens tokens(premises_);
  return sum_rows(tokens.count, tokens.sentence, vectors.value, tokens.words);
}

at::Tensor DispatcherRun::count_words() const {
  const int64_t words = dispatcher_->words;
  std::vector<float> counts(premises_.size() * words);
  for (size_t row = 0; row < premises_.size(); ++row) {
    for (const int32_t word : premises_[row]) ++counts[(row * words) + (word < words ? word : 0)];
  }
  return to_tensor(counts, dispatcher_->vectors->value.device()).view({-1, words});
}

at::Tensor DispatcherRun::attend(const Linear& attention) {
  const Tokens tokens(premises_);
  const at::Tensor words = gather_rows(dispatcher_->vectors->value, tokens.words);
  const at::Tensor weights = attention(tape_, words, /*x_learns=*/false).sigmoid_();
  tape_.record([words, weights, sentence = tokens.sentence](const at::Tensor& grad) {
    return at::sigmoid_backward(gather_rows(grad, sentence).mul_(words).sum(1, true), weights);
  });
  return sum_rows(tokens.count, tokens.sentence, words.mul(weights));
}

// The decoder is given the unknown word, and then each word in turn, and must name the next.
at::Tensor DispatcherRun::decode(const Lstm& decoder, const Linear& next_word, at::Tensor& rebuilt,
                                 double weight) const {
  const int64_t words = dispatcher_->words;
  std::vector<std::vector<int32_t>> given;
  Indices wanted;
  std::vector<float> shares;
  for (const Sentence premise : premises_) {
    std::vector<int32_t>& inputs = given.emplace_back(1, 0);
    for (const int32_t word : premise) {
      inputs.push_back(word);
      wanted.push_back(word < words ? word : 0);
    }
    wanted.push_back(words);
    shares.resize(wanted.size(), 1 / static_cast<float>(inputs.size()));
  }
  const std::vector<Sentence> sentences(given.begin(), given.end());
  LstmRun run(decoder, *dispatcher_->vectors, sentences, rebuilt);
  const Tape tape = tape_.fork();
  const at::Tensor probabilities = next_word(tape, run.all_states()).softmax(1);
  const at::Tensor targets = to_tensor(wanted, rebuilt.device()).unsqueeze(1);
  const at::Tensor share = to_tensor(shares, rebuilt.device()).unsqueeze(1);
  const at::Tensor of_targets = probabilities.gather(1, targets);
  rebuilt = run.backward_from_all(
      tape.backward(probabilities.scatter_(1, targets, of_targets.sub(1)).mul_(share.mul(weight))));
  const Tokens tokens(sentences);
  constexpr double kLeastProbability = 1e-30;
  return sum_rows(tokens.count, tokens.sentence,
                  of_targets.clamp_min(kLeastProbability).log_().mul_(share).neg_());
}

at::Tensor DispatcherRun::learn_to_reconstruct(std::span<const int32_t> clusters, double weight) {
  const Dispatcher& dispatcher = *dispatcher_;
  if (!dispatcher.autoencoder) return {};
  const Tape tape = tape_.fork();
  // Attention that learned from this would shrink all its weights to nothing.
  at::Tensor rebuilt = (*dispatcher.autoencoder)(tape, encoded_, clusters, lstm_.has_value());
  at::Tensor losses;
  if (dispatcher.decoder && dispatcher.next_word) {
    losses = decode(*dispatcher.decoder, *dispatcher.next_word, rebuilt, weight);
  } else {
    losses = rebuilt.sub_(encoded_).mul(rebuilt).mean(1);
    rebuilt.mul_(2 * weight / static_cast<double>(rebuilt.size(1)));
  }
  from_decoder_ = tape.backward(rebuilt);
  return losses;
}

void DispatcherRun::backward(const at::Tensor& grad) {
  const at::Tensor of_encoded = tape_.backward(grad);
  if (!lstm_) return;
  if (from_decoder_.defined()) of_encoded.add_(from_decoder_);
  if (dispatcher_->pools) {
    lstm_->backward_from_max(of_encoded);
  } else {
    lstm_->backward_from_last(of_encoded);
  }
}

}  // namespace modex
