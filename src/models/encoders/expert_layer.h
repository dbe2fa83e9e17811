#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/encoders/trunk.h"

namespace modex {

/// A layer whose feed-forward network is one of several experts, which are sharded over the ranks.
/// All else in it is shared.
class ExpertLayer {
 public:
  /// Chooses each row's experts, and takes the row through them. All ranks call it together.
  using Router = std::function<at::Tensor(const Tape& tape, const at::Tensor& x,
                                          const std::vector<FeedForward>& experts)>;

  /// With a `rank` above 0 its experts are that narrow, and add to a shared network. If `layer` is
  /// past the encoder's last, they are adapters, which have neither that nor attention.
  ExpertLayer(UnitRegistry& registry, const Embeddings& embeddings, int64_t layer, int64_t rank);

  /// Declares this layer's part of the next expert.
  void add_expert(Unit& unit);

  /// [tokens, width] to [tokens, width]. If nothing before x learns, x gets no gradient.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                        const Router& router, bool x_learns,
                        const OnGradients& on_gradients = {}) const;

 private:
  const EncoderShape* shape_;
  int64_t number_;
  int64_t rank_;
  Unit* unit_;
  /// One of these two.
  std::optional<Layer> layer_;
  std::optional<LayerNorm> adapter_norm_;
  std::optional<FeedForward> shared_;
  std::vector<FeedForward> experts_;
};

}  // namespace modex
