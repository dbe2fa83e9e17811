// modex, on this many ranks, against the same model in PyTorch.

#include "core/json.h"
#include "nn/safetensors.h"
#include "support/files.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::reference_test {
namespace {

std::vector<Example> examples_of(const Json& step) {
  std::vector<Example> examples;
  for (const Json& json : step.at("examples")) {
    examples.push_back({.ids = json.at("ids"),
                        .tags = json.at("tags"),
                        .branch = json.at("branch"),
                        .intent = json.at("intent"),
                        .foreign_branches = json.at("foreign_branches"), .borrowed = json.at("intent") == Example::kBackground});
    for (const Json& word : json.at("words")) examples.back().words.push_back({word[0], word[1]});
  }
  return examples;
}

class PyTorch : public testing::TestWithParam<std::string> {
 protected:
  static fs::path folder() {
    return reference_folder() / (wide_models() ? "small/wide" : "small") / GetParam();
  }

  static bool gated() { return GetParam().starts_with("top"); }
  void SetUp() override {
    if (gated() && target().precision != at::kFloat)
      GTEST_SKIP() << "rounding to bf16 changes some choices";
  }

  static std::unique_ptr<SmallTrainer> make_trainer(int replicas,
                                                    const TrainableSet& trainable = all_units) {
    const NluSpec spec = gated() ? gated_spec(std::stoi(GetParam().substr(3)))
                                 : small_spec(named<Architecture>(GetParam()));
    auto trainer = std::make_unique<SmallTrainer>(
        world(), SmallTrainer::Options{.spec = spec, .replicas = replicas, .trainable = trainable});
    SafetensorsReader weights(folder() / "weights.safetensors");
    for (const auto& [name, tensor] : weights_of(trainer->model())) {
      if (!spec.has_classifier() || !(name.starts_with("classifier") || name.starts_with("router")))
        weights.read_into(name, tensor);
    }
    round_weights(trainer->model());
    return trainer;
  }

  Json steps = read_json(folder() / "steps.json");
};
INSTANTIATE_TEST_SUITE_P(Architectures, PyTorch,
                         testing::Values("hybrid", "dense", "sue", "moe", "individual", "top1",
                                         "top2", "lowrank", "adapter"));

TEST_P(PyTorch, GivesEveryGradientAlike) {
  SafetensorsReader file(folder() / "grads.safetensors");
  NamedTensors expected;
  for (const std::string& name : file.names()) expected[name] = file.read(name);
  for (const int replicas : replica_counts()) {
    const NamedTensors actual = make_trainer(replicas)->gradients(examples_of(steps[0]));
    expect_match(actual, expected);
    if (world().size() == 1) {
      EXPECT_EQ(actual.size(), expected.size());
    }
  }
  // As in a minor update, which leaves out the backward work that these do not need.
  const TrainableSet one_branch = [](const Unit& unit) {
    return unit.branch == (GetParam() == "dense" ? 0 : 3);
  };
  expect_match(make_trainer(1, one_branch)->gradients(examples_of(steps[0])), expected);
}

TEST_P(PyTorch, GivesTenStepsOfAdamWAlike) {
  ASSERT_EQ(steps.size(), 10);
  for (const int replicas : replica_counts()) {
    const auto trainer = make_trainer(replicas);
    for (const Json& step : steps) {
      const auto [loss, grad_norm, utterances, usage] = trainer->step(examples_of(step));
      EXPECT_NEAR(loss, step.at("loss").get<double>(), target().tolerance(1e-5, 1e-2) * loss);
      EXPECT_NEAR(grad_norm, step.at("grad_norm").get<double>(),
                  target().tolerance(1e-4, 5e-2) * grad_norm);
    }
  }
}

}  // namespace
}  // namespace modex::reference_test
