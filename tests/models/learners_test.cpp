// The learning rules on problems whose answers are known.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <functional>

#include "models/nli/credit.h"
#include "models/nli/table.h"

namespace modex::learners_test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

constexpr std::array kRewardedRules = {Learner::kAdvantage, Learner::kQLearning,   Learner::kSarsa,
                                       Learner::kReinforce, Learner::kActorCritic, Learner::kWpl};
constexpr int kBatch = 64;

using Actions = std::vector<int32_t>;

/// One agent with a table. It has a row for each sequence of actions so far, or for each depth.
struct Player {
  Player(Learner learner, int choices, int depths, uint64_t seed)
      : rule(learner),
        actions(choices),
        depth(depths),
        random(seed),
        popularity(depths, Popularity(choices)) {
    for (int row = 0; row < std::pow(actions, depth); ++row) {
      values.resize(values.size() + actions, 1.0F / static_cast<float>(actions));
      values.push_back(0);
    }
  }

  PolicyTable table() { return {rule, actions, values}; }

  void act(bool explores = true) {
    Exploration exploration{epsilon, std::vector<uint64_t>(explores ? kBatch : 1)};
    for (uint64_t& key : exploration.keys) key = random.next();
    layers.clear();
    states = {std::vector<int64_t>(exploration.keys.size())};
    for (int level = 0; level < depth; ++level) {
      Decisions& layer = layers.emplace_back(table().look_up(states.back()));
      layer.choose(explores ? &exploration : nullptr, level);
      std::vector<int64_t> next = states.back();
      for (size_t i = 0; i < next.size(); ++i) {
        next[i] = by_history ? (next[i] * actions) + 1 + layer.chosen[i] : level + 1;
        if (level > 0 && layers[0].chosen[i] == stops_on) layer.chosen[i] = Decisions::kNone;
      }
      states.push_back(next);
    }
  }

  void learn(const std::vector<float>& last) {
    for (int level = 0; level < depth; ++level) {
      std::vector<int64_t> counts(actions);
      for (const int32_t action : layers[level].chosen) {
        if (action != Decisions::kNone) ++counts[action];
      }
      popularity[level].record(counts, 256);
    }
    assign_credit(layers, {last, collaboration, popularity});
    descend();
  }

  void descend() {
    std::vector<int64_t> sums(values.size());
    for (size_t level = 0; level < layers.size(); ++level)
      PolicyTable::add_statistics(layers[level], states[level], sums);
    table().descend(sums, rate / static_cast<double>(states[0].size()));
  }

  void play(int steps, const std::function<float(size_t example)>& reward) {
    std::vector<float> last(kBatch);
    for (int step = 0; step < steps; ++step) {
      act();
      for (size_t i = 0; i < last.size(); ++i) last[i] = reward(i);
      learn(last);
    }
  }

  Actions greedy() {
    act(false);
    Actions path;
    for (const Decisions& layer : layers) path.push_back(layer.chosen[0]);
    return path;
  }

  /// Of the first action, for a rule that samples.
  float probability(int action) const {
    std::vector<float> shares(values.begin(), values.begin() + actions);
    if (rule != Learner::kWpl) softmax(shares, shares);
    return shares[action];
  }

  Learner rule;
  int actions;
  int depth;
  Random random;
  std::vector<Popularity> popularity;
  double epsilon = 0.1;
  double rate = 0.1;
  double collaboration = 0;
  bool by_history = true;
  /// A first action after which there is no other.
  int32_t stops_on = Decisions::kNone;
  std::vector<float> values;
  std::vector<Decisions> layers;
  std::vector<std::vector<int64_t>> states;
};

/// The first row after one example took action 0 in each row. Each action's share is a half.
std::vector<float> after_one_step(Learner rule, std::vector<std::vector<float>> rows, float reward,
                                  double collaboration = 0) {
  const int actions = static_cast<int>(rows[0].size()) - 1;
  std::vector<Decisions> layers;
  layers.reserve(rows.size());
  for (const std::vector<float>& row : rows)
    layers.push_back({rule, actions, row, {0}, std::vector<float>(row.size())});
  const std::vector<Popularity> popularity(rows.size(), Popularity(2));
  assign_credit(layers, {{reward}, collaboration, popularity});
  std::vector<int64_t> sums(rows[0].size());
  PolicyTable::add_statistics(layers[0], std::array<int64_t, 1>{0}, sums);
  PolicyTable{rule, actions, rows[0]}.descend(sums, 0.1);
  return rows[0];
}

auto is_near(const std::vector<float>& expected) {
  return testing::Pointwise(FloatNear(1e-5F), expected);
}

TEST(KnownAnswers, OneStepMatchesTheHandComputedUpdate) {
  EXPECT_THAT(after_one_step(Learner::kAdvantage, {{0.1F, 0, 0.2F}}, 1),
              is_near({0.24F, 0, 0.36F}));
  // Two decisions, and a step reward of -0.04 * 0.5 / 2.
  const std::vector<std::vector<float>> two = {{0.5F, 0, 0}, {0.2F, 0.8F, 0}};
  EXPECT_THAT(after_one_step(Learner::kQLearning, two, 1, -0.04), is_near({0.558F, 0, 0}));
  EXPECT_THAT(after_one_step(Learner::kSarsa, two, 1, -0.04), is_near({0.438F, 0, 0}));
  EXPECT_THAT(after_one_step(Learner::kReinforce, {{0, 0, 0}}, 1), is_near({0.05F, -0.05F, 0}));
  EXPECT_THAT(after_one_step(Learner::kActorCritic, {{0, 0, 0.5F}}, 1),
              is_near({0.025F, -0.025F, 0.6F}));
  const std::vector<std::vector<float>> mixed = {{0.2F, 0.3F, 0.5F, 0}};
  EXPECT_THAT(after_one_step(Learner::kWpl, mixed, 0.5F),
              is_near({0.23077F, 0.28846F, 0.48077F, 0.1F}));
  EXPECT_THAT(after_one_step(Learner::kWpl, mixed, -0.5F),
              is_near({0.19192F, 0.30303F, 0.50505F, -0.1F}));
  // With nothing expected of the next state, the target is the step reward alone.
  const std::vector<std::vector<float>> four(4, {0, 0, 0});
  EXPECT_THAT(after_one_step(Learner::kSarsa, four, 1, -0.1), is_near({0.2F * -0.0125F, 0, 0}));
}

TEST(KnownAnswers, EveryLearnerFindsABanditsBestArm) {
  constexpr std::array kOdds = {0.2, 0.4, 0.5, 0.8, 0.6};
  for (const Learner rule : kRewardedRules) {
    SCOPED_TRACE(static_cast<int>(rule));
    Player player(rule, 5, 1, 1);
    Random luck(2);
    player.play(2000, [&](size_t i) {
      return luck.uniform() < kOdds.at(player.layers[0].chosen[i]) ? 1.0F : -1.0F;
    });
    EXPECT_THAT(player.greedy(), ElementsAre(3));
    if (bootstraps(rule)) {
      EXPECT_NEAR(player.values[3], 0.6, 0.15);
    } else if (rule == Learner::kWpl) {
      EXPECT_NEAR(player.probability(3), 0.465, 0.05);
    } else if (rule != Learner::kAdvantage) {
      EXPECT_GT(player.probability(3), 0.98);
    }
  }
}

TEST(KnownAnswers, CliffTellsQLearningFromSarsa) {
  constexpr int32_t kSafe = 0;
  constexpr int32_t kRisky = 1;
  for (const Learner rule : {Learner::kQLearning, Learner::kSarsa, Learner::kAdvantage}) {
    Player player(rule, 2, 2, 1);
    player.epsilon = 0.5;
    player.rate = 0.02;
    player.stops_on = kSafe;
    player.play(3000, [&](size_t i) {
      if (player.layers[0].chosen[i] == kSafe) return 0.5F;
      return player.layers[1].chosen[i] == 0 ? 1.0F : -3.0F;
    });
    const bool optimistic = rule == Learner::kQLearning;
    EXPECT_NEAR(player.values[kRisky] + player.values[2], optimistic ? 1 : 0, 0.15);
    EXPECT_EQ(player.greedy()[0], optimistic ? kRisky : kSafe);
  }
}

bool finds_hidden_path(Learner rule, bool by_history, uint64_t seed) {
  const Actions hidden = {2, 0, 1};
  Player player(rule, 3, 3, seed);
  player.epsilon = 0.3;
  player.by_history = by_history;
  player.play(2000, [&](size_t i) {
    float reward = -1;
    for (size_t depth = 0; depth < 3; ++depth)
      reward += player.layers[depth].chosen[i] == hidden[depth] ? 2.0F / 3 : 0;
    return reward;
  });
  return player.greedy() == hidden;
}

TEST(KnownAnswers, EveryLearnerFindsAHiddenPath) {
  for (const Learner rule : kRewardedRules) {
    SCOPED_TRACE(static_cast<int>(rule));
    EXPECT_TRUE(finds_hidden_path(rule, true, 1));
    // By depth alone, bootstrapping is left to chance.
    const auto finds = [&](uint64_t seed) { return finds_hidden_path(rule, false, seed); };
    EXPECT_EQ(finds(1) && (!bootstraps(rule) || (finds(2) && finds(3) && finds(4))),
              !bootstraps(rule));
  }
}

/// How far the first player strays from a half in the last 1000 steps.
double straying_at_pennies(Learner rule) {
  std::array players = {Player(rule, 2, 1, 1), Player(rule, 2, 1, 2)};
  const auto start = [&](Player& player, float heads) {
    player.values[0] = rule == Learner::kWpl ? heads : std::log(heads);
    player.values[1] = rule == Learner::kWpl ? 1 - heads : std::log(1 - heads);
    player.rate = rule == Learner::kWpl ? 0.01 : 0.1;
  };
  start(players[0], 0.9F);
  start(players[1], 0.2F);
  double farthest = 0;
  for (int step = 0; step < 5000; ++step) {
    for (Player& player : players) player.act();
    std::vector<float> rewards(kBatch);
    for (size_t i = 0; i < rewards.size(); ++i)
      rewards[i] = players[0].layers[0].chosen[i] == players[1].layers[0].chosen[i] ? 1 : -1;
    players[0].learn(rewards);
    for (float& reward : rewards) reward = -reward;
    players[1].learn(rewards);
    if (step >= 4000) farthest = std::max(farthest, std::abs(players[0].probability(0) - 0.5));
  }
  return farthest;
}

TEST(KnownAnswers, MatchingPenniesTellsWplFromReinforce) {
  EXPECT_LT(straying_at_pennies(Learner::kWpl), 0.03);
  EXPECT_GT(straying_at_pennies(Learner::kReinforce), 0.4);
}

TEST(KnownAnswers, SignOfTheCollaborationReward) {
  for (const auto [collaboration, expected] :
       {std::array{-0.5, std::log(4)}, std::array{0.5, 0.349}}) {
    Player player(Learner::kAdvantage, 4, 1, 1);
    player.collaboration = collaboration;
    player.play(2000, [](size_t /*example*/) { return 1.0F; });
    std::array<double, 4> shares{};
    player.play(1000, [&](size_t i) {
      shares.at(player.layers[0].chosen[i]) += 1.0 / (1000 * kBatch);
      return 1.0F;
    });
    double entropy = 0;
    for (const double share : shares) entropy -= share * std::log(share);
    EXPECT_NEAR(entropy, expected, 0.02);
  }
}

/// Among modules x -> w x, for an input of 1 and a wanted output of 1.
float chosen_by_gumbel(std::array<float, 3> modules, bool straight_through) {
  Player player(Learner::kGumbel, 3, 1, 1);
  player.epsilon = 1.0 / 11;  // A temperature of 1.
  for (int step = 0; step < 1000; ++step) {
    player.act();
    std::vector<float> slopes;
    for (const int32_t action : player.layers[0].chosen) {
      const float error = modules.at(action) - 1;
      for (int32_t other = 0; other < 3; ++other) {
        if (straight_through || other == action) slopes.push_back(error * modules.at(other));
      }
    }
    relax_credit(player.layers[0], slopes, Exploration{player.epsilon}.temperature());
    player.descend();
  }
  return modules.at(player.greedy()[0]);
}

TEST(KnownAnswers, GumbelEstimatorsGiveTheirGradients) {
  EXPECT_EQ(chosen_by_gumbel({-1, -0.5F, 1}, false), 1);
  EXPECT_EQ(chosen_by_gumbel({-1, -0.5F, 1}, true), 1);
  EXPECT_EQ(chosen_by_gumbel({-1, 0.2F, 1}, true), 1);
  EXPECT_EQ(chosen_by_gumbel({-1, 0.2F, 1}, false), 0.2F) << "it only asks whether to scale up";
}

}  // namespace
}  // namespace modex::learners_test
