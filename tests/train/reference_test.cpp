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
                        .foreign_branches = json.at("foreign_branches"),
                        .borrowed = json.at("intent") == Example::kBackground});
    for (const Json& word : json.at("words")) examples.back().words.push_back({word[0], word[1]});
  }
  return examples;
}

NamedTensors tensors_in(const fs::path& path) {
  SafetensorsReader file(path);
  NamedTensors tensors;
  for (const std::string& name : file.names()) tensors[name] = file.read(name);
  return tensors;
}

std::unique_ptr<SmallTrainer> trainer_from(const fs::path& folder,
                                           const SmallTrainer::Options& options) {
  auto trainer = std::make_unique<SmallTrainer>(world(), options);
  SafetensorsReader weights(folder / "weights.safetensors");
  for (const auto& [name, tensor] : weights_of(trainer->model())) {
    if (!options.spec.has_classifier() ||
        !(name.starts_with("classifier") || name.starts_with("router")))
      weights.read_into(name, tensor);
  }
  round_weights(trainer->model());
  return trainer;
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
    return trainer_from(folder(), {.spec = spec, .replicas = replicas, .trainable = trainable});
  }

  Json steps = read_json(folder() / "steps.json");
};
INSTANTIATE_TEST_SUITE_P(Architectures, PyTorch,
                         testing::Values("hybrid", "dense", "sue", "moe", "individual", "top1",
                                         "top2", "lowrank", "adapter"));

TEST_P(PyTorch, GivesEveryGradientAlike) {
  const NamedTensors expected = tensors_in(folder() / "grads.safetensors");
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

using FamilyInPyTorch = testing::TestWithParam<const char*>;
INSTANTIATE_TEST_SUITE_P(Encoders, FamilyInPyTorch,
                         testing::Values("distilbert-hybrid", "roberta-hybrid", "mpnet-hybrid",
                                         "mpnet-individual", "modernbert-hybrid",
                                         "modernbert-lowrank", "modernbert-dense", "modernbert-sue",
                                         "modernbert-moe", "modernbert-individual"));

TEST_P(FamilyInPyTorch, GivesEveryGradientAlike) {
  const std::string name = GetParam();
  const fs::path folder = reference_folder() / (wide_models() ? "small/wide" : "small") / name;
  NluSpec spec = small_spec(named<Architecture>(name.substr(name.find('-') + 1)));
  spec.encoder = read_encoder_shape(folder);
  spec.frozen_embeddings = true;
  const NamedTensors expected = tensors_in(folder / "grads.safetensors");
  const std::vector<Example> batch = examples_of(read_json(folder / "steps.json")[0]);
  const NamedTensors actual = trainer_from(folder, {.spec = spec})->gradients(batch);
  expect_match(actual, expected);
  if (world().size() == 1) {
    EXPECT_EQ(actual.size(), expected.size());
  }
  const TrainableSet first_branch = [](const Unit& unit) { return unit.branch == 0; };
  expect_match(trainer_from(folder, {.spec = spec, .trainable = first_branch})->gradients(batch),
               expected);
}

}  // namespace
}  // namespace modex::reference_test
