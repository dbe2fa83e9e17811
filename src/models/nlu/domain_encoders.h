#pragma once

#include <deque>
#include <vector>

#include "models/encoders/layer.h"
#include "parallel/exchange.h"

namespace modex {

/// A whole encoder for each domain. Utterances go to its rank once, and come back once.
class DomainEncoders {
 public:
  /// Declares the next domain's layers in its expert unit.
  void add(Unit& unit, const Embeddings& embeddings);
  bool empty() const { return layers_.empty(); }

  /// x: [rows sorted by domain, width]. All ranks call it together. `plan` must outlive the
  /// backward pass.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                        const ExchangePlan& plan, bool x_learns) const;

 private:
  struct WholeLayer {
    Layer layer;
    FeedForward network;
  };

  /// By layer, then by domain.
  std::vector<std::deque<WholeLayer>> layers_;
};

}  // namespace modex
