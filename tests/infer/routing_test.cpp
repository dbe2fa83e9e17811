// Mixing, the fall-back through heads, and the routers, each against a plainer equivalent.

#include <ATen/ops/allclose.h>
#include <ATen/ops/cdist.h>
#include <ATen/ops/stack.h>

#include "infer/nlu/predict.h"
#include "kernels/tensors.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::routing_test {
namespace {

/// Whatever the text, the router gives d2 three quarters and d4 one quarter.
class TwoDomains {
 public:
  explicit TwoDomains(Communicator& ranks)
      : trainer_(ranks, {}), weights_(weights_of(trainer_.model())) {
    weights_.at("router/router.weight").zero_();
    const at::Tensor& bias = weights_.at("router/router.bias").fill_(-1000);
    bias[2].fill_(std::log(3));
    bias[4].fill_(0);
    for (const int domain : {2, 4}) set_refusal(domain, -100);
  }

  void set_refusal(int domain, double bias) {
    weights_.at(format_text("heads.d{}/intent.bias", domain))[domain + 1].fill_(bias);
  }
  /// Calls `change(tensor's name, tensor)` on what this rank has of a domain's expert.
  template <typename Change>
  void change_expert(int domain, Change change) {
    const std::string unit = format_text("expert.d{}.0/", domain);
    for (const auto& [name, tensor] : weights_) {
      if (name.starts_with(unit)) change(name.substr(unit.size()), tensor);
    }
    round_weights(trainer_.model());
  }
  const at::Tensor& expert_tensor(int domain, const std::string& name) const {
    return weights_.at(format_text("expert.d{}.0/{}", domain, name));
  }
  std::vector<Prediction> answers(const DomainRouting& routing) const {
    return predict(trainer_.model(), std::vector<std::string>{"wake me up", "x", "play some jazz"},
                   routing);
  }

 private:
  SmallTrainer trainer_;
  NamedTensors weights_;
};

double largest_difference(const std::vector<Prediction>& these,
                          const std::vector<Prediction>& those) {
  double largest = 0;
  for (size_t i = 0; i < these.size(); ++i) {
    EXPECT_EQ(these[i].parse.domain, those[i].parse.domain);
    largest = std::max<double>(largest,
                               std::abs(these[i].intent_confidence - those[i].intent_confidence));
  }
  return largest;
}

// With the same first maps, a weighted sum of experts is the expert of the weighted second maps.
TEST(Mixing, WeightsTheTopDomainsExpertsByTheRoutersProbabilities) {
  const TwoDomains source(alone());
  TwoDomains mixed(world());
  mixed.change_expert(4, [&](const std::string& name, const at::Tensor& tensor) {
    if (name.find(".up.") != std::string::npos) tensor.copy_(source.expert_tensor(2, name));
  });
  TwoDomains averaged(alone());
  averaged.change_expert(2, [&](const std::string& name, const at::Tensor& tensor) {
    if (name.find(".down.") != std::string::npos) tensor.lerp_(source.expert_tensor(4, name), 0.25);
  });
  const std::vector<Prediction> expected = averaged.answers({});
  EXPECT_LT(largest_difference(mixed.answers({.mixing = 2}), expected),
            target().tolerance(1e-5, 1e-2));
  EXPECT_GT(largest_difference(mixed.answers({}), expected), 1e-3);
}

TEST(FallBackThroughHeads, KeepsTheFirstDomainsExperts) {
  const TwoDomains source(alone());
  TwoDomains model(world());
  TwoDomains same_experts(alone());
  same_experts.change_expert(4, [&](const std::string& name, const at::Tensor& tensor) {
    tensor.copy_(source.expert_tensor(2, name));
  });
  model.set_refusal(2, 100);
  same_experts.set_refusal(2, 100);
  const std::vector<Prediction> expected = same_experts.answers({});
  EXPECT_EQ(expected[0].parse.domain, "d4");
  EXPECT_LT(largest_difference(model.answers({.fallback = Fallback::kHeads}), expected),
            target().tolerance(1e-5, 1e-2));
  EXPECT_GT(largest_difference(model.answers({}), expected), 1e-3);
}

TEST(DomainStatistics, AreThoseOfAllRanksRows) {
  constexpr int64_t kRows = 30;
  Random random(3);
  std::vector<float> numbers(kRows * 4);
  for (float& number : numbers) number = static_cast<float>(random.uniform());
  const at::Tensor rows = to_tensor(numbers, at::kCPU).view({kRows, 4});
  const DomainStatistics statistics(2, 4, target().device);
  // Domain 0 has the first ten rows.
  for (int64_t row = world().rank(); row < kRows; row += world().size()) {
    statistics.add(rows.narrow(0, row, 1).to(target().device),
                   to_tensor(std::vector<int64_t>{row < 10 ? 0 : 1}, target().device));
  }
  statistics.sum_over(world());
  world().drain();

  const std::vector<at::Tensor> parts = rows.split_with_sizes({10, 20});
  const auto shrunk = [](const at::Tensor& part) {
    const at::Tensor own = part.sub(part.mean(0)).square().mean(0);
    return own.mul(part.size(0)).add(own.mean(), 8).div(part.size(0) + 8);
  };
  const at::Tensor means = at::stack({parts[0].mean(0), parts[1].mean(0)});
  const at::Tensor variances = at::stack({shrunk(parts[0]), shrunk(parts[1])});
  EXPECT_TRUE(at::allclose(statistics.means().cpu(), means, 1e-5, 1e-6));
  EXPECT_TRUE(at::allclose(statistics.variances().cpu(), variances, 1e-5, 1e-6));

  EXPECT_TRUE(at::allclose(prototype_logits(rows, means).softmax(1),
                           at::cdist(rows, means).square().neg().softmax(1), 1e-4, 1e-5));
  const auto density = [&](int64_t domain) {
    const at::Tensor exponent = rows.sub(means[domain]).square().div(variances[domain].mul(-2));
    return exponent.exp().div(variances[domain].sqrt()).prod(1).mul(parts[domain].size(0));
  };
  const at::Tensor logits =
      mixture_logits(rows, means, variances, {{.utterances = 10}, {.utterances = 20}});
  EXPECT_TRUE(at::allclose(logits.softmax(1).select(1, 0),
                           density(0).div(density(0).add(density(1))), 1e-4, 1e-5));
}

}  // namespace
}  // namespace modex::routing_test
