// `plan`, `bench` and `doctor`. Nothing here depends on how fast the machine is.

#include "core/format.h"
#include "core/json.h"
#include "support/process.h"

namespace modex::speed_commands_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Measuring : public ProgramTest {
 protected:
  static Arguments with(Arguments first, const Arguments& more) {
    first.insert(first.end(), more.begin(), more.end());
    return first;
  }
  static Json json_of(const Finished& result) {
    EXPECT_EQ(result.status, 0) << result.err;
    return Json::parse(result.out);
  }
  Json plan(int ranks, const Arguments& more) const {
    return json_of(
        run_modex(1, with({"plan", config, "--json", "--ranks", std::to_string(ranks)}, more)));
  }
  Json bench(int ranks, const Arguments& more) const {
    return json_of(
        run_modex(ranks, with({"bench", config, "--json", "--warmup", "0", "device=cpu"}, more)));
  }
  static double largest(const Json& plan, const char* key) {
    double most = 0;
    for (const Json& rank : plan.at("ranks")) most = std::max(most, rank.at(key).get<double>());
    return most;
  }

  std::string config = source_folder() / "configs/quickstart.yaml";
};

TEST_F(Measuring, PlanGivesTheTrafficAndStateOfRealRuns) {
  const std::vector<std::pair<int, Arguments>> layouts = {
      {3, {"model.scratch.layers=4", "precision=bf16"}},
      {3, {"parallel.exchange=dispatch", "train.accumulation_steps=2"}},
      {4, {"parallel.replicas=2", "train.batch_size=5"}},
      {2, {"model.architecture=dense"}}};
  for (const auto& [ranks, overrides] : layouts) {
    SCOPED_TRACE(overrides[0]);
    const Json planned = plan(ranks, with(overrides, {"--steps", "4"}));
    const Json measured = bench(ranks, with(overrides, {"--steps", "4"}));
    for (const char* key : {"exchange_bytes_per_step", "reduction_bytes_per_step"})
      EXPECT_DOUBLE_EQ(planned.at(key), measured.at(key)) << key;
    EXPECT_EQ(largest(planned, "state_bytes"), measured.at("state_bytes"));
    EXPECT_EQ(measured.at("exchange_bytes_per_step") > 0, ranks > 2);
  }
}

TEST_F(Measuring, PlanGivesTheMemoryThatALargerBatchTakes) {
  if (kSanitized) GTEST_SKIP() << "it concerns memory";
  std::vector<double> planned;
  std::vector<double> measured;
  for (const char* batch : {"train.batch_size=100", "train.batch_size=600"}) {
    const Arguments settings = {"--steps",
                                "1",
                                "model.scratch.layers=8",
                                "model.scratch.width=128",
                                "model.scratch.inner_width=512",
                                batch};
    planned.push_back(largest(plan(1, settings), "activation_bytes"));
    measured.push_back(bench(1, settings).at("peak_memory_bytes"));
  }
  EXPECT_NEAR((planned[1] - planned[0]) / (measured[1] - measured[0]), 1, 0.2);
}

TEST_F(Measuring, PlanGivesTheSizeOfTheSavedModelAndCheckpoint) {
  const std::string experts = "model.experts_per_domain=auto";
  const Json planned = plan(2, {experts});
  succeed(2, training({"train.stop_after_steps=1", experts}));
  const auto bytes_in = [&](const char* part) {
    double bytes = 0;
    for (const auto& file : fs::directory_iterator(run / "checkpoints/step-1" / part))
      bytes += static_cast<double>(file.file_size());
    return bytes;
  };
  // All but the headers.
  EXPECT_NEAR(planned.at("model_bytes").get<double>() / bytes_in("units"), 1, 0.01);
  EXPECT_NEAR(
      planned.at("checkpoint_bytes").get<double>() / (bytes_in("units") + bytes_in("optimizer")), 1,
      0.01);
}

TEST_F(Measuring, StatePerRankFallsWithMoreRanksAsPlanned) {
  const Arguments settings = {"--steps", "1", "model.experts_per_domain=4"};
  double before = std::numeric_limits<double>::infinity();
  for (const int ranks : {1, 2, 4}) {
    const double measured = bench(ranks, settings).at("state_bytes");
    EXPECT_EQ(largest(plan(ranks, settings), "state_bytes"), measured);
    EXPECT_LT(measured, 0.7 * before);
    before = measured;
  }
}

TEST_F(Measuring, PlanKeepsGroupsWithinNodesAndPrintsATable) {
  const Arguments cluster = {"--ranks-per-node", "4", "parallel.replicas=16"};
  EXPECT_EQ(plan(64, cluster).at("exchange_bytes_between_nodes_per_step"), 0);
  EXPECT_GT(plan(64, cluster).at("bytes_between_nodes_per_step"), 0);
  EXPECT_GT(plan(8, {"--ranks-per-node", "4"}).at("exchange_bytes_between_nodes_per_step"), 0);
  EXPECT_THAT(run_modex(2, {"plan", config, "--ranks", "3"}).out,
              AllOf(HasSubstr("activations"), HasSubstr("weather"), HasSubstr("exchanged")));
}

TEST_F(Measuring, TheDefaultLayoutFollowsTheTrafficAndTheMemoryAndKeysOverrideIt) {
  const auto on_two_nodes = [&](const Arguments& more) {
    return plan(16, with({"--ranks-per-node", "8", "--steps", "1"}, more));
  };
  const auto crossing = [](const Json& planned) {
    return planned.at("bytes_between_nodes_per_step").get<double>();
  };
  const Json usual = on_two_nodes({});
  EXPECT_EQ(usual.at("replicas"), 1);
  EXPECT_EQ(usual.at("readers"), 4);
  EXPECT_LT(crossing(usual), crossing(on_two_nodes({"parallel.replicas=2"})));
  // Tiny experts' gradients are fewer bytes than their tokens.
  const Arguments tiny = {"model.architecture=lowrank", "model.rank=1", "train.batch_size=500"};
  const Json replicated = on_two_nodes(tiny);
  EXPECT_EQ(replicated.at("replicas"), 2);
  EXPECT_LT(crossing(replicated), crossing(on_two_nodes(with(tiny, {"parallel.replicas=1"}))));
  // A rank that is a node of its own would hold every expert.
  const Arguments apart = with(tiny, {"--ranks-per-node", "1", "--steps", "1"});
  const Json roomy = plan(2, apart);
  EXPECT_EQ(roomy.at("replicas"), 2);
  const std::string too_little = format_text("{:.9f}", 1.499e-9 * largest(roomy, "state_bytes"));
  EXPECT_EQ(plan(2, with(apart, {"--memory", too_little})).at("replicas"), 1);

  const Json fixed = on_two_nodes({"parallel.copies=1", "data.readers=1"});
  EXPECT_GT(fixed.at("expert_imbalance"), 2);
  EXPECT_EQ(fixed.at("readers"), 1);
  EXPECT_DOUBLE_EQ(
      on_two_nodes({"--network-rate", "0.5"}).at("projected_seconds").at("between_nodes"),
      crossing(usual) / 2 / 0.5e9);
}

TEST_F(Measuring, OnSlurpMovingSavesTwoThirdsOfTheBytesAndRanksAreEvenlyLoaded) {
  const fs::path slurp = real_data_folder() / "massive/en-US.jsonl";
  if (lacks_real_data(slurp)) GTEST_SKIP() << "MODEX_DATA has no " << slurp;
  // The ratios follow from the depth and the data, so a narrow encoder of MiniLM's depth will do.
  const Arguments settings = {"data.path=" + slurp.string(), "model.scratch.layers=6",
                              "model.scratch.vocabulary=4000", "train.batch_size=64"};
  const Json moving = plan(4, settings);
  const Json staying = plan(4, with(settings, {"parallel.exchange=dispatch"}));
  EXPECT_LE(3 * moving.at("exchange_bytes_per_step").get<double>(),
            staying.at("exchange_bytes_per_step"));
  EXPECT_LE(moving.at("shared_imbalance"), 1.1);
  EXPECT_LE(moving.at("expert_imbalance"), 1.1);
}

TEST_F(Measuring, OnSlurpTheDefaultLayoutKeepsUpTo256RanksBusyAndSparesTheNetwork) {
  const fs::path slurp = real_data_folder() / "massive/en-US.jsonl";
  if (lacks_real_data(slurp)) GTEST_SKIP() << "MODEX_DATA has no " << slurp;
  const auto on = [&](int ranks, const Arguments& more) {
    return plan(ranks, with({"--ranks-per-node", "8", "data.path=" + slurp.string(),
                             "model.scratch.vocabulary=4000", "model.scratch.layers=12",
                             "model.scratch.width=768", "model.scratch.inner_width=3072",
                             "precision=bf16", format_text("train.batch_size={}", 128 * ranks)},
                            more));
  };
  for (const int ranks : {8, 16, 64, 256}) {
    const Json planned = on(ranks, {});
    EXPECT_LE(planned.at("shared_imbalance"), 1.15) << ranks;
    EXPECT_LE(planned.at("expert_imbalance"), 1.15) << ranks;
    if (ranks != 64) continue;
    // What eight replicas take of their fullest rank with neither copies nor sharded moments.
    constexpr double kUnshardedBytes = 2.61e9;
    EXPECT_LE(largest(planned, "state_bytes"), 0.6 * kUnshardedBytes);
    EXPECT_LE(
        2 * planned.at("bytes_between_nodes_per_step").get<double>(),
        on(64, {"parallel.replicas=8", "parallel.copies=1"}).at("bytes_between_nodes_per_step"));
  }
}

TEST_F(Measuring, BenchAccountsForItsStepsAndSavesTheirBatches) {
  const fs::path file = folder / "batches.json";
  const Json figures = bench(2, {"--steps", "3", "--save-batches", file, "model.ood_ratio=0"});
  const double seconds = figures.at("seconds_per_step");
  double in_phases = 0;
  for (const auto& [name, phase] : figures.at("phase_seconds").items()) {
    EXPECT_GT(phase, 0) << name;
    in_phases += phase.get<double>();
  }
  EXPECT_NEAR(figures.at("utterances_per_second").get<double>() * seconds, 32, 1e-6);
  EXPECT_GT(in_phases, 0);

  // Two layers of width 64 and 256: four attention maps, two wide ones, and the pairs of tokens.
  const Json saved = read_json(file);
  double flops = 0;
  for (const Json& batch : saved.at("batches")) {
    for (const Json& example : batch) {
      const auto tokens = static_cast<double>(example.at("ids").size());
      flops += 2 * 3 * 2 * tokens * ((4 * 64 * 64) + (2 * 64 * 256) + (2 * 64 * tokens));
    }
  }
  EXPECT_NEAR(figures.at("flops_per_second").get<double>() * seconds * 3, flops, 1e-6 * flops);
}

TEST_F(Measuring, DoctorPassesOnSoundRanksAndLeavesNothingBehind) {
  const fs::path shared = folder / "shared";
  fs::create_directory(shared);
  const Finished result = run_modex(3, {"doctor", "--folder", shared});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("ranks 3, nodes 1"), HasSubstr("rank 2"),
                                HasSubstr("all-to-all  ok"), HasSubstr("sharing     ok")));
  EXPECT_TRUE(fs::is_empty(shared));
}

TEST_F(Measuring, DoctorFindsFoldersThatAreMissingOrNotShared) {
  for (const char* name : {"a", "b"}) fs::create_directory(folder / name);
  const auto with_folders = [&](const char* first, const char* second) {
    return run_ranks(
        {{"doctor", "--folder", folder / first}, {"doctor", "--folder", folder / second}});
  };
  const Finished apart = with_folders("a", "b");
  EXPECT_EQ(apart.status, 1);
  EXPECT_THAT(apart.out, HasSubstr("sharing     FAILED on rank 0, 1"));
  EXPECT_THAT(with_folders("a", "absent").out, HasSubstr("writing     FAILED on rank 1"));
}

}  // namespace
}  // namespace modex::speed_commands_test
