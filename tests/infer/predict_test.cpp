#include "infer/nlu/predict.h"

#include <cmath>

#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::predict_test {
namespace {

/// A model whose answers are set by its biases: the router prefers d2, then d4, d0, d3 and d1.
class FallBack : public testing::Test {
 protected:
  FallBack() {
    weights.at("router/router.weight").zero_();
    const std::array preference = {3, 1, 5, 2, 4};
    for (int d = 0; d < 5; ++d) {
      weights.at("router/router.bias")[d].fill_(preference[d]);
      weights.at(format_text("heads.d{}/intent.weight", d)).zero_();
      intent_bias(d).zero_()[d].fill_(1);
    }
  }

  const at::Tensor& intent_bias(int domain) {
    return weights.at(format_text("heads.d{}/intent.bias", domain));
  }
  void refuse_in(int domain) { intent_bias(domain)[domain + 1].fill_(2); }

  /// Only the last rank has a text, so the others join each round empty-handed.
  void expect_answer(int domain, bool out_of_domain) const {
    const bool asks = world().rank() == world().size() - 1;
    const auto predictions =
        predict(trainer.model(), std::vector<std::string>(asks ? 1 : 0, "some text"));
    ASSERT_EQ(predictions.size(), asks ? 1 : 0);
    for (const Prediction& prediction : predictions) {
      EXPECT_EQ(prediction.parse.domain, format_text("d{}", domain));
      EXPECT_EQ(prediction.parse.intent, format_text("intent{}", domain));
      EXPECT_EQ(prediction.out_of_domain, out_of_domain);
      EXPECT_EQ(to_json_line(prediction).find("\"out_of_domain\":true") != std::string::npos,
                out_of_domain);
      EXPECT_NEAR(prediction.domain_confidence,
                  weights.at("router/router.bias").softmax(0)[domain].item<float>(), 1e-6);
    }
  }

  SmallTrainer trainer{world(), {}};
  NamedTensors weights = weights_of(trainer.model());
};

TEST_F(FallBack, TheLikeliestDomainAnswers) { expect_answer(2, false); }

TEST_F(FallBack, ARefusalGoesToTheNextDomain) {
  refuse_in(2);
  expect_answer(4, false);
  refuse_in(4);
  expect_answer(0, false);
}

TEST_F(FallBack, IfThreeRefuseTheLikeliestDomainGivesItsBestRealIntent) {
  for (const int domain : {2, 4, 0}) refuse_in(domain);
  expect_answer(2, true);
}

TEST(Predict, GivesTheSameAloneAsInABatchOnManyRanks) {
  std::string too_long;
  for (int i = 0; i < 600; ++i) too_long += "a ";
  std::vector<std::string> texts = {"wake me up", "", "   ", "这周五 ok", "x, y"};
  // Rank 0 has more tokens than fit one batch, and the others wait on it.
  texts.insert(texts.begin(), world().rank() == 0 ? 9 : 1, too_long);
  for (const Architecture architecture : {Architecture::kHybrid, Architecture::kDense,
                                          Architecture::kIndividual, Architecture::kAdapter}) {
    const SmallTrainer one(alone(), {.spec = small_spec(architecture)});
    const SmallTrainer many(world(), {.spec = small_spec(architecture)});
    const std::vector<Prediction> together = predict(many.model(), texts);
    for (size_t i = 0; i < texts.size(); ++i) {
      const Prediction single = predict(one.model(), std::span(texts).subspan(i, 1))[0];
      // In bf16, rounding may decide a near tie among hundreds of words.
      const bool exact = target().precision == at::kFloat || texts[i] != too_long;
      EXPECT_TRUE(!exact || together[i].parse == single.parse) << texts[i];
      EXPECT_NEAR(together[i].intent_confidence, single.intent_confidence,
                  target().tolerance(1e-5, 1e-2));
      EXPECT_EQ(together[i].truncated, texts[i] == too_long);
    }
  }
}

}  // namespace
}  // namespace modex::predict_test
