#include "run/runtime.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "checkpoint/manifest.h"
#include "core/format.h"
#include "core/log.h"
#include "core/memory.h"
#include "kernels/cpu/isa.h"
#include "parallel/cores.h"
#include "parallel/devices.h"

namespace modex {
namespace {

// Each step frees and reallocates the same megabytes. By default glibc hands them back to the
// kernel, and faulting them in again costs more than most operations on them.
void keep_freed_memory() {
  constexpr int kLargestFromHeap = 32 << 20;
  constexpr int kKeptFree = 1 << 30;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, kKeptFree);
}

int start_threads(Channel& node, int wanted) {
  // Idle weights' moments decay into denormal numbers, which are very slow on many CPUs.
  at::globalContext().setFlushDenormal(true);
  const int share = available_threads(node);
  if (wanted > 0 || !environment("OMP_NUM_THREADS"))
    at::set_num_threads(wanted > 0 ? wanted : share);
  return at::get_num_threads();
}

at::Device usable_device(DeviceKind kind, int local_rank) {
  if (kind == DeviceKind::kCpu) return at::kCPU;
  const VisibleGpus gpus = visible_gpus();
  if (gpus.count > 0)
    return {c10::kCUDA, static_cast<c10::DeviceIndex>(gpu_for(local_rank, gpus.count))};
  if (kind == DeviceKind::kCuda)
    throw InputError("device is cuda, but there is no GPU to use: {}", gpus.problem);
  return at::kCPU;
}

/// Names each rank's node by the first rank there.
std::vector<int> nodes_of(MpiSession& session) {
  constexpr std::string_view kWhat = "the ranks' nodes";
  const int first =
      session.node().channel().from_root(kWhat, [&] { return session.world().rank(); });
  return session.world().channel().all_gather(first, kWhat);
}

/// NCCL reads its variables when the first group is formed.
void prepare_for_nccl(MpiSession& session, std::span<const std::string> cards,
                      std::span<const int> nodes) {
  const int rank = session.world().rank();
  // Groups on separate streams then start in the order of their calls, which all ranks share.
  ::setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "1", /*replace=*/0);
  if (share_a_card(cards))
    ::setenv("NCCL_HOSTID", format_text("modex-rank-{}", rank).c_str(), /*replace=*/1);

  std::vector<std::string> node_cards;
  for (size_t other = 0; other < cards.size(); ++other) {
    if (nodes[other] == nodes[rank]) node_cards.push_back(cards[other]);
  }
  int64_t blind = misses_cards(visible_gpus().count, node_cards) ? 1 : 0;
  session.world().channel().sum({&blind, 1}, "the ranks' GPUs");
  if (blind > 0 && rank == 0) {
    note(format_text(
        "warning: {} ranks do not see all of their node's GPUs, so NCCL may fail or lose NVLink; "
        "use --gpus-per-node, not --gpus-per-task, --gpu-bind or a CUDA_VISIBLE_DEVICES for each",
        blind));
  }
}

}  // namespace

Runtime::Runtime(MpiSession& session, const RunConfig& config)
    : context_{.world = &session.world(),
               .replicas = config.parallel.replicas,

               .nodes = nodes_of(session),
               .node_memory_bytes = host_memory_limit(),
               .copies = config.parallel.copies},
      threads_(start_threads(session.node().channel(), config.parallel.threads)) {
  keep_freed_memory();
  choose_device(config.device, session.node().rank());
  int64_t without_bf16 = (gpu_ ? gpu_->has_bf16 : cpu::has_bf16()) ? 0 : 1;
  session.world().channel().sum({&without_bf16, 1}, "the ranks' hardware");
  precision_ = config.precision_on(without_bf16 == 0);
  context_.precision = scalar_type_of(precision_);
  if (gpu_ && !gpu_->has_bf16 && context_.precision != at::kFloat)
    throw InputError("precision is bf16, which the {} does not have; use fp32", gpu_->name);
  Channel& world = session.world().channel();
  const std::vector<std::string> cards =
      world.all_gather(gpu_ ? gpu_->uuid : std::string(), "the ranks' GPUs");
  const int64_t memory = gpu_ ? gpu_->bytes / std::ranges::count(cards, gpu_->uuid)
                              : context_.node_memory_bytes / session.node().size();
  context_.rank_memory_bytes = std::ranges::min(world.all_gather(memory, "the ranks' memory"));
  if (wants_nccl(config.parallel.communicator, cards)) {
    prepare_for_nccl(session, cards, context_.nodes);
    nccl_ = connect_gpus(session.world(), context_.device);
    context_.world = nccl_.get();
  }
}

void Runtime::choose_device(DeviceKind kind, int local_rank) {
  context_.device = usable_device(kind, local_rank);
  if (!context_.device.is_cpu()) {
    gpu_ = use_gpu(context_.device);
  } else if (kind == DeviceKind::kAuto && !gpu_support().empty()) {
    no_gpu_reason_ = visible_gpus().problem;
  }
}

std::string Runtime::describe() const {
  return format_text("{}{} over {}; ranks {}, threads per rank {}, {}{}", context_.device.str(),
                     gpu_ ? " (" + gpu_->name + ")" : "", context_.world->name(),
                     context_.world->size(), threads_, precision_,
                     no_gpu_reason_.empty() ? "" : "; " + no_gpu_reason_);
}

void Runtime::settle() const {
  if (gpu_) wait_for_gpu(context_.device);
}

int64_t Runtime::peak_memory_bytes() const {
  return gpu_ ? peak_gpu_bytes(context_.device) : peak_resident_bytes();
}

DeviceKind device_for_model(DeviceKind asked, const std::filesystem::path& model) {
  if (!Manifest::read(model).is_int8()) return asked;
  if (asked == DeviceKind::kCuda)
    throw InputError("device is cuda, but {} has 8-bit weights, which run only on a CPU",
                     model.string());
  return DeviceKind::kCpu;
}

at::Device local_device(DeviceKind kind) {
  const at::Device device = usable_device(kind, 0);
  if (!device.is_cpu()) use_gpu(device);
  return device;
}

int start_local_threads(int wanted) {
  keep_freed_memory();
  return start_threads(make_local_communicator()->channel(), wanted);
}

}  // namespace modex
