#pragma once

#include <optional>

#include "models/nlu/spec.h"
#include "nn/linear.h"

namespace modex {

/// Each domain's count of pooled states, and their sums and sums of squares.
class DomainStatistics {
 public:
  DomainStatistics(int64_t domains, int64_t width, at::Device device);

  /// pooled: [utterances, width]. domains: [utterances] int64.
  void add(const at::Tensor& pooled, const at::Tensor& domains) const;
  /// Makes them those of all ranks together.
  void sum_over(Communicator& world) const;

  // [domains, width], in fp32. Only the rows of the domains that were seen have a meaning.
  at::Tensor means() const;
  /// Drawn towards their domain's mean variance, the more so the fewer its utterances.
  at::Tensor variances() const;

 private:
  at::Tensor mean_of(int64_t power) const;

  int64_t width_;
  at::Tensor sums_;  // [domains, 1 + 2 * width] fp64
};

// Both give [utterances, domains], up to a constant for each utterance.
/// Minus the squared distances.
at::Tensor prototype_logits(const at::Tensor& pooled, const at::Tensor& means);
/// A mixture of one diagonal Gaussian for each domain, weighted by the domains' sizes.
at::Tensor mixture_logits(const at::Tensor& pooled, const at::Tensor& means,
                          const at::Tensor& variances, const std::vector<Domain>& domains);

/// Scores the domains, or all their intents, from an utterance's mean state. Each of its tensors
/// has a row for each of `NluSpec::router_classes`.
class Router {
 public:
  static constexpr const char* kUnit = "router";
  /// The least that a length counts as, in a cosine.
  static constexpr double kShortest = 1e-6;

  Router(const NluSpec& spec, UnitRegistry& registry);

  /// [utterances, width] to [utterances, classes].
  at::Tensor operator()(const Tape& tape, const at::Tensor& pooled) const;

  bool scores_intents() const { return scores_intents_; }
  /// A domain's classes run from its own first to the next domain's.
  int64_t first_class(int domain) const { return first_classes_[domain]; }
  int64_t class_of(int domain, int intent) const {
    return first_class(domain) + (scores_intents_ ? intent : 0);
  }
  /// Only if it scores intents.
  int64_t background_class() const { return first_classes_.back(); }
  /// A head's logits as cosines: divided by their `row_divisors` and the lengths of the states.
  static at::Tensor similarities(const at::Tensor& pooled, const at::Tensor& logits,
                                 const at::Tensor& divisors);
  /// The lengths of its rows, each at most `longest_row` unless that is 0.
  at::Tensor row_divisors(double longest_row) const;
  at::Tensor row_lengths() const { return head().weight->value.norm(2, 1); }

  bool learns() const { return head_ && head_->weight->grad.defined(); }
  /// Not for prototypes and mixtures.
  const Linear& head() const;
  /// Sets the prototypes or Gaussians of these domains: [count] int64.
  void fit(const DomainStatistics& statistics, const at::Tensor& domains) const;

 private:
  std::vector<Domain> domains_;
  bool scores_intents_;
  std::vector<int64_t> first_classes_ = {0};
  std::optional<Linear> head_;
  const Parameter* means_ = nullptr;
  const Parameter* variances_ = nullptr;
};

}  // namespace modex
