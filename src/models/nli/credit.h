#pragma once

#include <span>
#include <vector>

#include "models/nli/decisions.h"

// From rewards to the gradients of the decision losses. docs/routing.md has the formulas.
namespace modex {

/// How often each action of one decision layer was taken of late, by all agents together.
class Popularity {
 public:
  explicit Popularity(int actions) : shares(actions, 1.0 / actions) {}

  /// Takes in a global batch at once, so that the order of its examples does not matter. Old
  /// decisions weigh a tenth after `window` new ones.
  void record(std::span<const int64_t> counts, int window);

  std::vector<double> shares;
};

struct Rewards {
  /// For each example, once it has been classified.
  std::vector<float> last;
  /// The weight of the reward for taking popular actions. Below zero it favours variety.
  double collaboration = 0;
  /// One for each layer.
  std::span<const Popularity> popularity;

  /// Whether the first layer is a dispatcher, which always learns from the whole return.
  bool dispatched = false;
  /// If there are any, the dispatcher's return is alpha times its own and 1 - alpha times these.
  std::vector<float> external;
  double alpha = 1;
};

/// Fills the layers' `grads`, except under Gumbel-softmax and all_paths, which take no rewards.
void assign_credit(std::span<Decisions> layers, const Rewards& rewards);

/// Fills `grads` under Gumbel-softmax. `slopes` has, for each example, the slope of its loss along
/// each action's share; or one slope, for the chosen action alone.
void relax_credit(Decisions& layer, std::span<const float> slopes, double temperature);

}  // namespace modex
