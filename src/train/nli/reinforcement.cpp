#include "train/nli/reinforcement.h"

#include <ATen/core/LegacyTypeDispatch.h>

#include <cmath>
#include <numeric>

#include "core/fixed_point.h"
#include "core/json.h"
#include "models/nli/all_paths.h"
#include "text/pair.h"

namespace modex {
namespace {

int64_t exact_sum(const std::vector<float>& values) {
  int64_t sum = 0;
  for (const float value : values) sum += to_fixed_point(value);
  return sum;
}

/// Leaves its gradient in `grad`.
float label_loss(std::span<const float> logits, int32_t label, std::span<float> grad) {
  const int32_t answer = first_best(logits);
  softmax(logits, grad);
  // By way of the best label, whose probability cannot underflow.
  const float loss = logits[answer] - logits[label] - std::log(grad[answer]);
  grad[label] -= 1;
  return loss;
}

}  // namespace

double epsilon_at(const RoutingConfig& config, int64_t step, int64_t total_steps) {
  return std::lerp(config.first_epsilon, config.last_epsilon,
                   std::min(1.0, 2 * static_cast<double>(step) / static_cast<double>(total_steps)));
}

Reinforcement::Reinforcement(const RoutingNetwork& network, Channel& channel, double dropout)
    : network_(&network), config_(&network.spec().routing), channel_(&channel), dropout_(dropout) {
  for (const int actions : network.actions_by_layer()) {
    popularity_.emplace_back(actions);
    counts_.emplace_back(actions);
  }
}

double Reinforcement::classify(Episode& episode, PairBatch own, Rewards& rewards) const {
  constexpr size_t kLabels = kRelationNames.size();
  const bool by_loss = config_->reward == RewardKind::kNegativeLoss;
  const int paths = episode.paths_tried();
  std::vector<float> grads(own.size() * paths * kLabels);
  std::vector<float> losses;
  for (size_t i = 0; i < own.size(); ++i) {
    for (int path = 0; path < paths; ++path) {
      losses.push_back(label_loss(episode.logits(i, path), own[i].label,
                                  std::span(grads).subspan(losses.size() * kLabels, kLabels)));
    }
  }
  if (paths > 1) {
    PathCredit credit = credit_all_paths(episode.layers().front(), losses);
    for (size_t i = 0; i < grads.size(); ++i) grads[i] *= credit.path_weights[i / kLabels];
    losses = std::move(credit.losses);
  }
  for (size_t i = 0; i < own.size(); ++i) {
    const bool right = first_best(episode.logits(i)) == own[i].label;
    rewards.last.push_back(by_loss ? -losses[i] : (right ? 1.0F : -1.0F));
  }
  episode.learn_to_classify(grads);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

void Reinforcement::balance_paths(Episode* episode, int64_t examples) {
  if (!network_->spec().learns_to_dispatch() || !config_->has_fixed_paths()) return;
  std::vector<int64_t> sums = episode != nullptr ? sum_path_shares(episode->layers().front())
                                                 : std::vector<int64_t>(config_->clusters);
  channel_->sum(sums, "the shares of the paths");
  const PathBalance balance(sums, examples);
  measures_.push_back({"balance_loss", balance.loss()});
  if (episode != nullptr) balance.add_gradients(episode->layers().front(), config_->balance);
}

void Reinforcement::pool_counts(Episode* episode, const Rewards& rewards, int64_t examples) {
  std::vector<int64_t> sums = {
      exact_sum(rewards.last),
      episode != nullptr ? exact_sum(episode->reconstruction_losses()) : 0};
  for (size_t layer = 0; layer < counts_.size(); ++layer) {
    const size_t first = sums.size();
    sums.resize(first + counts_[layer].size());
    if (episode == nullptr) continue;
    for (const int32_t action : episode->layers()[layer].chosen) {
      if (action != Decisions::kNone) ++sums[first + action];
    }
  }
  channel_->sum(sums, "the counts of the actions");

  const auto mean = [&](int64_t sum) {
    return from_fixed_point(sum) / static_cast<double>(examples);
  };
  measures_ = {{"reward", mean(sums[0])}};
  for (size_t layer = 0, next = 2; layer < counts_.size(); ++layer) {
    for (int64_t& count : counts_[layer]) count = sums[next++];
    popularity_[layer].record(counts_[layer], config_->collaboration_window);
  }
  if (!network_->spec().has_autoencoder()) return;
  measures_.push_back({"reconstruction_loss", mean(sums[1])});
  const double kept =
      usual_reconstruction_ > 0
          ? std::pow(10.0, -static_cast<double>(examples) / config_->collaboration_window)
          : 0;
  usual_reconstruction_ = std::lerp(mean(sums[1]), usual_reconstruction_, kept);
}

void Reinforcement::add_reconstruction(const Episode& episode, Rewards& rewards) const {
  const bool relative = config_->autoencoder.normalize && usual_reconstruction_ > 0;
  rewards.alpha = config_->autoencoder.alpha;
  for (const float loss : episode.reconstruction_losses())
    rewards.external.push_back(static_cast<float>(-loss / (relative ? usual_reconstruction_ : 1)));
}

double Reinforcement::step(PairBatch own, int64_t examples, double epsilon,
                           const OnGradients& on_gradients) {
  const at::AutoDispatchBelowADInplaceOrView without_autograd;
  const double weight = 1 / static_cast<double>(examples);
  const auto& agents = network_->agents;
  Rewards rewards{.collaboration = config_->collaboration,
                  .popularity = popularity_,
                  .dispatched = network_->spec().learns_to_dispatch()};
  std::vector<int64_t> table_sums(agents ? agents->table_size() : 0);
  double loss = 0;
  std::optional<Episode> played;
  // With no pairs of its own, a rank's experts still have the others' to run.
  if (own.empty() && !network_->transformer) {
    pool_counts(nullptr, rewards, examples);
    balance_paths(nullptr, examples);
  } else {
    Exploration exploration{epsilon};
    for (const EncodedPair& pair : own) exploration.keys.push_back(pair.key);
    Episode& episode = played.emplace(
        *network_, own, Episode::Training{std::move(exploration), dropout_, weight, on_gradients});
    loss = classify(episode, own, rewards);
    pool_counts(&episode, rewards, examples);
    balance_paths(&episode, examples);
    add_reconstruction(episode, rewards);
    assign_credit(episode.layers(), rewards);
    episode.learn_to_decide(table_sums);
  }
  if (agents) measures_.push_back({"epsilon", epsilon});
  if (agents && !table_sums.empty()) {
    channel_->sum(table_sums, "the tables' statistics");
    agents->update_table(table_sums, config_->table_rate * weight);
  }
  if (played) played->learn_in_trunk();
  return loss * weight;
}

Json Reinforcement::state() const {
  Json shares = Json::array();
  for (const Popularity& layer : popularity_) shares.push_back(layer.shares);
  return {{"popularity", shares}, {"usual_reconstruction", usual_reconstruction_}};
}

void Reinforcement::restore(const Json& state) {
  for (size_t layer = 0; layer < popularity_.size(); ++layer)
    state.at("popularity").at(layer).get_to(popularity_[layer].shares);
  usual_reconstruction_ = state.at("usual_reconstruction");
}

}  // namespace modex
