#include "models/nlu/allotment.h"

#include "models/nlu/choices.h"
#include "support/files.h"
#include "support/small_model.h"

namespace modex::allotment_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kAuto = ModelConfig::kAuto;

// The domains' loads are 40, 100, 60, 120 and 80.
std::vector<int> counts_for(const ModelConfig& config) {
  NluSpec spec = small_spec(config.architecture);
  spec.gates = allot_experts(config, spec);
  std::vector<int> counts;
  for (const Branch& branch : spec.branches()) counts.push_back(branch.experts());
  return counts;
}

TEST(Allotment, NamedDomainsOverrideTheDefault) {
  EXPECT_THAT(counts_for({.experts_per_domain = 2, .experts_of_domain = {{"d1", 4}, {"d4", 1}}}),
              ElementsAre(2, 4, 2, 2, 1));
}

TEST(Allotment, AutoSharesTheBudgetByLoad) {
  EXPECT_THAT(counts_for({.experts_per_domain = kAuto, .expert_budget = 20}),
              ElementsAre(2, 5, 3, 6, 4));
  EXPECT_THAT(counts_for({.experts_per_domain = kAuto}), ElementsAre(1, 2, 2, 3, 2));
  EXPECT_THAT(
      counts_for(
          {.experts_per_domain = kAuto, .experts_of_domain = {{"d3", 1}}, .expert_budget = 15}),
      ElementsAre(2, 5, 3, 1, 4));
}

TEST(Allotment, ImpossibleSettingsAreNamed) {
  const auto error_for = [](const ModelConfig& config) {
    return input_error_of([&] { counts_for(config); });
  };
  EXPECT_THAT(error_for({.experts_of_domain = {{"d9", 2}}}),
              HasSubstr("'d9', but the domains are"));
  EXPECT_THAT(error_for({.experts_per_domain = kAuto, .expert_budget = 4}),
              HasSubstr("at least 5"));
  EXPECT_THAT(error_for({.expert_budget = 9}), HasSubstr("is auto"));
  EXPECT_THAT(error_for({.architecture = Architecture::kDense, .experts_per_domain = 2}),
              HasSubstr("dense has no experts"));
  EXPECT_THAT(input_error_of([] { grow_spec(gated_spec(), {{"d3", 3}}); }),
              HasSubstr("has 4 experts, and cannot shrink to 3"));
}

TEST(Choices, EachRowTakesItsBestExpertsButOneOfAFamily) {
  const std::vector<Branch> branches = {{}, {.first_expert = 1, .families = {0, 1, 2, 0}}};
  const std::vector<float> logits = {0, 0, 0, 0,  //
                                     5, 1, 2, 5,  //
                                     1, 3, 0, 2};
  const GatedRows rows(branches, std::vector<int64_t>{1, 2}, 2, 1, at::kCPU);
  const ExpertChoices choices(rows, 0, to_tensor(logits, at::kCPU).view({3, 4}), {});
  const auto column = [](const std::vector<float>& x) {
    return to_tensor(x, at::kCPU).unsqueeze(1);
  };
  EXPECT_TRUE(choices.counts().eq(1).all().item<bool>());
  EXPECT_TRUE(choices.scatter(column({0, 1, 2})).equal(column({0, 1, 2, 1, 2})));
  // The weights are the softmax of the chosen logits.
  EXPECT_TRUE(choices.gather(column({7, 1, 1, 0, 0}))
                  .allclose(column({7, 1 / (1 + std::exp(-3.0F)), 1 / (1 + std::exp(-1.0F))})));
}

}  // namespace
}  // namespace modex::allotment_test
