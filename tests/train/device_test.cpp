// What a step must do, and must not do, to be fast on a GPU.

#ifdef MODEX_CUDA
#include <c10/cuda/CUDAFunctions.h>
#endif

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
    at::Tensor sums;
    const auto queue_step = [&] {
      Stepper& stepper = trainer.stepper();
      sums = stepper.finish(
          accumulate_gradients(trainer.model(), stage(trainer.model(), share), {.dropout = 0.1},
                               trainer.balance(), stepper.reducer()),
          0.01);
    };
    EXPECT_EQ(host_waits_in(queue_step), 0);
    const int64_t before = simulated_host_waits();
    EXPECT_GT(trainer.stepper().read(sums, 24).loss, 0);
    EXPECT_EQ(simulated_host_waits() - before, target().device.is_cuda() ? 0 : 1);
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
