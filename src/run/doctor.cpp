#include <ATen/ops/full.h>
#include <torch/version.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <iostream>
#include <random>
#include <set>

#include "core/files.h"
#include "core/format.h"
#include "core/memory.h"
#include "core/stopwatch.h"
#include "kernels/gemm.h"
#include "kernels/tensors.h"
#include "run/commands.h"
#include "run/runtime.h"

namespace modex {
namespace {

constexpr int64_t kSummedFloats = int64_t{4} << 20;

/// Each check runs on all ranks, and rank 0 prints its line as soon as it is known.
class Doctor {
 public:
  Doctor(Channel& channel, const Runtime& runtime, std::ostream& out)
      : channel_(&channel), out_(&out), runtime_(&runtime), world_(runtime.context().world) {}

  void list_ranks() const {
    std::array<char, HOST_NAME_MAX + 1> host{};
    ::gethostname(host.data(), HOST_NAME_MAX);
    const std::optional<Gpu>& gpu = runtime_->gpu();
    const std::string own =
        format_text("{}, {}, threads {}, {}{}", host.data(), runtime_->context().device.str(),
                    runtime_->threads(), gpu ? gpu->name + " with " : "",
                    bytes_text(static_cast<double>(gpu ? gpu->bytes : host_memory_limit())));
    int rank = 0;
    for (const std::string& line : channel_->gather(own, "the ranks' devices"))
      print(format_text("rank {}", rank++), line);
  }

  void check_products() {
    const at::Tensor threes = at::full({64, 64}, 3, options());
    judge("compute", gemm(threes, threes).eq(64 * 9).all().item<bool>(),
          "a matrix product is right", "a matrix product is wrong");
  }

  void check_all_reduce() {
    const at::Tensor numbers = at::full({kSummedFloats}, world_->rank() + 1, options());
    const auto sum = [&] {
      world_->all_reduce(numbers, "a trial sum")->wait();
      world_->drain();
      runtime_->settle();
    };
    sum();
    const bool right = numbers.eq(world_->size() * (world_->size() + 1) / 2).all().item<bool>();
    channel_->barrier("a trial sum");
    const Stopwatch watch;
    sum();
    judge("all-reduce", right,
          format_text("{} in {:.1f} ms", bytes_text(kSummedFloats * sizeof(float)),
                      1e3 * watch.seconds()),
          "the sum is wrong");
  }

  void check_all_to_all() {
    // Rank a sends a + b + 1 rows to rank b, each naming both.
    const int rank = world_->rank();
    std::vector<int64_t> rows;
    std::vector<int64_t> sent;
    std::vector<int64_t> expected;
    for (int64_t peer = 0; peer < world_->size(); ++peer) {
      rows.push_back(rank + peer + 1);
      sent.insert(sent.end(), rows.back(), (int64_t{rank} * world_->size()) + peer);
      expected.insert(expected.end(), rows.back(), (peer * world_->size()) + rank);
    }
    const at::Tensor received = world_->all_to_all(to_tensor(sent, runtime_->context().device),
                                                   rows, rows, "a trial exchange");
    world_->drain();
    judge("all-to-all", received.cpu().equal(to_tensor(expected, at::kCPU)),
          "every row reached its rank", "rows went astray");
  }

  void check_folder(const fs::path& folder) {
    const std::string name = channel_->from_root("a trial file's name", [] {
      std::random_device random;
      return format_text(".modex-doctor-{:08x}{:08x}", random(), random());
    });
    const auto file_of = [&](int rank) { return folder / format_text("{}-{}", name, rank); };
    const bool wrote =
        static_cast<bool>(std::ofstream(file_of(channel_->rank())) << name << std::flush);
    const bool all_wrote = judge("writing", wrote, "every rank can write to " + folder.string(),
                                 "cannot write to " + folder.string());
    if (all_wrote) {
      std::string text;
      std::ifstream(file_of((channel_->rank() + 1) % channel_->size())) >> text;
      judge("sharing", text == name, "the ranks see each other's files there",
            "cannot see another rank's file in " + folder.string());
    }
    std::error_code never_written;
    fs::remove(file_of(channel_->rank()), never_written);
  }

  void print(std::string_view topic, std::string_view text) const {
    if (channel_->is_root()) *out_ << format_text("{:<12}{}\n", topic, text) << std::flush;
  }

  const std::vector<std::string>& failed() const { return failed_; }

 private:
  at::TensorOptions options() const {
    return at::device(runtime_->context().device).dtype(at::kFloat);
  }

  bool judge(const std::string& topic, bool passed, const std::string& good,
             const std::string& bad) {
    const std::vector<uint8_t> verdicts = channel_->all_gather(static_cast<uint8_t>(passed), topic);
    std::vector<std::string> ranks;
    for (size_t rank = 0; rank < verdicts.size(); ++rank) {
      if (verdicts[rank] == 0) ranks.push_back(std::to_string(rank));
    }
    print(topic, ranks.empty() ? "ok: " + good
                               : format_text("FAILED on rank {}: {}", listing(ranks), bad));
    if (!ranks.empty()) failed_.push_back(topic);
    return ranks.empty();
  }

  Channel* channel_;
  std::ostream* out_;
  const Runtime* runtime_;
  Communicator* world_;
  std::vector<std::string> failed_;
};

}  // namespace

void run_doctor(MpiSession& session, const DoctorArguments& arguments, std::ostream& out) {
  session.set_timeout(arguments.timeout_seconds);
  const Runtime runtime(session, {.device = arguments.device,
                                  .precision = Precision::kFp32,
                                  .parallel = {.communicator = arguments.communicator}});
  const std::vector<int>& nodes = runtime.context().nodes;
  Doctor doctor(session.world().channel(), runtime, out);
  doctor.print("build",
               format_text("libtorch {}, {}", TORCH_VERSION,
                           gpu_support().empty() ? "without CUDA or NCCL" : gpu_support()));
  doctor.print("MPI", format_text("{}; ranks {}, nodes {}", MpiSession::library(), nodes.size(),
                                  std::set(nodes.begin(), nodes.end()).size()));
  doctor.print("layout", runtime.describe());
  doctor.list_ranks();
  doctor.check_products();
  doctor.check_all_reduce();
  doctor.check_all_to_all();
  doctor.check_folder(fs::absolute(arguments.folder).lexically_normal());
  if (!doctor.failed().empty()) throw Error("these checks failed: {}", listing(doctor.failed()));
}

}  // namespace modex
