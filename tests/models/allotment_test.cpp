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
  const std::vector<float> logits = {5, 1, 2, 5,  //
                                     1, 3, 0, 2};
  const ExpertChoices choices(branches, std::vector<int64_t>{1, 2}, logits, 4, 2);
  EXPECT_THAT(choices.rows_per_expert, ElementsAre(1, 1, 1, 1, 1));
  EXPECT_THAT(choices.rows, ElementsAre(0, 1, 2, 1, 2));
  EXPECT_THAT(choices.cells, ElementsAre(8, 0, 5, 2, 7));
}

}  // namespace
}  // namespace modex::allotment_test
