#include "train/nlu/cost.h"

#include "models/nlu/architecture.h"
#include "models/nlu/model.h"
#include "support/files.h"
#include "support/small_model.h"

namespace modex::cost_test {
namespace {

/// On XLM-R base, with 18 domains of about SLURP's numbers of labels.
Footprint footprint(const ModelConfig& config) {
  const EncoderShape xlmr{.vocabulary = 250'002,
                          .width = 768,
                          .layers = 12,
                          .heads = 12,
                          .inner_width = 3072,
                          .positions = 514,
                          .first_position = 2};
  std::vector<Domain> domains;
  for (char name = 'a'; name < 'a' + 18; ++name)
    domains.push_back({{name}, {"1", "2", "3"}, {"1", "2", "3", "4", "5", "6", "7", "8"}});
  const NluSpec spec = make_spec(config, xlmr, domains);
  UnitRegistry registry;
  const NluModel model(spec, registry);
  return footprint_of(spec, registry);
}

TEST(Cost, XlmrGivesThePapersMemoryRatiosAndSharedShares) {
  const auto dense =
      static_cast<double>(footprint({.architecture = Architecture::kDense}).inference_parameters);
  EXPECT_NEAR(dense, 85.1e6, 0.1e6);
  const auto ratio = [&](const ModelConfig& config) {
    return std::lround(static_cast<double>(footprint(config).inference_parameters) / dense);
  };
  EXPECT_EQ(ratio({.architecture = Architecture::kSue}), 2);
  EXPECT_EQ(ratio({.architecture = Architecture::kPrototype}), 7);
  EXPECT_EQ(ratio({.architecture = Architecture::kHybrid, .router = RouterKind::kClassifier}), 8);
  // The paper has 14; docs/results.md compares them.
  EXPECT_EQ(ratio({.architecture = Architecture::kMoe}), 13);
  EXPECT_EQ(ratio({.architecture = Architecture::kIndividual}), 19);

  EXPECT_NEAR(footprint({.architecture = Architecture::kHybrid}).shared_share, 0.666, 0.002);
  EXPECT_NEAR(footprint({.architecture = Architecture::kMoe}).shared_share, 0.333, 0.002);
  EXPECT_LT(
      static_cast<double>(footprint({.architecture = Architecture::kLowrank}).inference_parameters),
      1.5 * dense);
  EXPECT_EQ(footprint({.architecture = Architecture::kIndividual}).shared_share, 0);
  EXPECT_EQ(footprint({.architecture = Architecture::kDense}).shared_share, 1);
}

TEST(Cost, AMinorUpdateCountsNoWorkForWhatIsFrozen) {
  const Example example{.ids = {1, 2, 3, 4, 5}};
  // Forward, for 5 tokens of width 24 and inner width 40.
  constexpr int64_t kMaps = int64_t{2} * 5 * 4 * 24 * 24;
  constexpr int64_t kPairs = int64_t{2} * 5 * 5 * 2 * 24;
  constexpr int64_t kNetwork = int64_t{2} * 5 * 2 * 24 * 40;
  EXPECT_EQ(encoder_flops(small_spec(), example, false), (kMaps + kPairs + kNetwork) * 3 * 4);
  EXPECT_EQ(encoder_flops(small_spec(), example, true),
            (kMaps + kPairs + (3 * kNetwork)) + ((2 * kMaps) + (3 * kPairs) + (3 * kNetwork)));
  EXPECT_EQ(encoder_flops(small_spec(Architecture::kSue), example, true), 0);
  constexpr int64_t kDelta = int64_t{2} * 5 * 2 * 24 * 6;
  EXPECT_EQ(encoder_flops(small_spec(Architecture::kLowrank), example, true),
            encoder_flops(small_spec(), example, true) + (2 * ((3 * kDelta) - kNetwork)));
}

}  // namespace
}  // namespace modex::cost_test
