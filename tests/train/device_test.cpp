// What a step must do, and must not do, to be fast on a GPU.

#ifdef MODEX_CUDA
#include <c10/cuda/CUDAFunctions.h>
#endif

#include <numeric>

#include "models/nlu/allotment.h"
#include "models/nlu/architecture.h"
#include "parallel/meter.h"
#include "support/ranks.h"
#include "support/simulated_device.h"
#include "support/small_model.h"
#include "train/nlu/gradients.h"

namespace modex::device_test {
namespace {

/// How often `action` makes the host wait for the device. On a GPU, the first wait throws.
int64_t host_waits_in(const std::function<void()>& action) {
  const int64_t before = simulated_host_waits();
#ifdef MODEX_CUDA
  c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_ERROR);
#endif
  action();
#ifdef MODEX_CUDA
  c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_DISABLED);
#endif
  return simulated_host_waits() - before;
}

TEST(Device, TheHostWaitsOnlyToReadAFinishedStep) {
  if (target().device.is_cpu()) GTEST_SKIP() << "the CPU has no queue";
  // Staging through the host is what MPI is for.
  Communicator& group = world().name() == "NCCL" ? world() : alone();
  for (const int replicas : {1, group.size()}) {
    SmallTrainer trainer(group, {.replicas = replicas, .micro_batches = 2, .dropout = 0.1});
    trainer.step(random_examples(1, 24));
    const RankBatch share = trainer.share_of(random_examples(2, 24, {0, 2, 3}));
    std::vector<Stepper::Queued> steps;
    EXPECT_EQ(host_waits_in([&] {
                for (int step = 0; step < 2; ++step) steps.push_back(trainer.queue_step(share));
              }),
              0);
    const int64_t before = simulated_host_waits();
    const double first = trainer.stepper().read_behind(steps[0]).loss;
    EXPECT_EQ(simulated_host_waits() - before, 0) << "the second step keeps the device busy";
    EXPECT_LT(trainer.stepper().read(steps[1]).loss, first);
    EXPECT_EQ(simulated_host_waits() - before, target().device.is_cuda() ? 0 : 1);
  }
}

// A step's launches follow from its layers and domains, and not from their widths.
TEST(Device, AHybridOfTwelveLayersAndEighteenDomainsTakesFewLaunchesAndNoWait) {
  if (!target().device.is_privateuseone() || target().precision != at::kBFloat16)
    GTEST_SKIP() << "only the simulated device counts launches, and only bf16 groups experts";
  const NluSpec small = small_spec(Architecture::kHybrid, 18);
  EncoderShape shape = small.encoder;
  shape.layers = 12;
  const NluSpec plain = make_spec({.architecture = Architecture::kHybrid}, shape, small.domains);
  ASSERT_EQ(plain.expert_layers(), 6);
  NluSpec gated = grow_spec(plain, {{"d1", 2}, {"d3", 4}, {"d4", 2}, {"d17", 3}});
  gated.top_k = 2;
  std::vector<int> domains(18);
  std::iota(domains.begin(), domains.end(), 0);
  for (const NluSpec& spec : {plain, gated}) {
    SmallTrainer trainer(alone(), {.spec = spec, .dropout = 0.1});
    const RankBatch share = trainer.share_of(random_examples(1, 64, domains));
    const int64_t before = simulated_launches();
    EXPECT_EQ(host_waits_in([&] { trainer.queue_step(share); }), 0);
    const int64_t launches = simulated_launches() - before;
    std::cout << launches << (spec.gates.empty() ? " launches\n" : " launches with gates\n");
    EXPECT_LE(launches, 400);
    EXPECT_GT(launches, 12 * 12) << "a layer's products alone";
  }
}

TEST(Device, AllExpertsOfALayerShareEachProduct) {
  if (!target().device.is_privateuseone() || target().precision != at::kBFloat16)
    GTEST_SKIP() << "only the simulated device counts products, and only bf16 groups them";
  const int64_t before = simulated_grouped_products();
  SmallTrainer(alone(), {}).step(random_examples(1, 24, {0, 2, 3}));
  EXPECT_EQ(simulated_grouped_products() - before, 2 * 2 * 3)
      << "layers, maps, and products per map";
}

TEST(Device, SharedGradientsLeaveWhileTheBackwardPassRuns) {
  if (world().size() == 1) GTEST_SKIP() << "one rank has nothing to reduce";
  Traffic traffic;
  const auto metered = meter(world().split(0), traffic);
  SmallTrainer trainer(*metered, {.copies = 1});
  const ShardedNluModel& model = trainer.model();
  GradientReducer& reducer = trainer.stepper().reducer();
  const DeviceBatch share = stage(model, trainer.share_of(random_examples(1, 24)));
  accumulate_gradients(model, share, {}, trainer.balance(), reducer);
  int64_t others_slices = 0;
  for (const Unit& unit : model.registry().units()) {
    if (!unit.expert() && unit.index > 0) others_slices += unit.grads.numel() - unit.slice.size();
  }
  EXPECT_EQ(traffic.reduced_bytes, others_slices * sizeof(float))
      << "all but the embeddings, where the pass ends";
  reducer.finish(share.used_branches);
}

}  // namespace
}  // namespace modex::device_test
