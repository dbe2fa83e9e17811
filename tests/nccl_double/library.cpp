// NCCL's functions, over the double's stream. A broken rule is an exception, which ends the test.

#include <nccl.h>

#include <cstring>
#include <optional>
#include <set>
#include <utility>

#include "core/files.h"
#include "core/format.h"
#include "nccl_double/stream.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct ncclComm {
  std::string name;
  std::vector<int> world_ranks;
  modex::nccl_double::Stream* stream = nullptr;
  /// How often it will still say that its last call is in progress.
  int polls_left = 0;
  bool joined = true;
  bool finalized = false;
};

namespace modex::nccl_double {
namespace {

struct Id {
  int maker = 0;
  int number = 0;
};

struct OpenGroup {
  Operation operation;
  ncclComm_t comm = nullptr;
};

struct Library {
  /// Ended groups stay allocated, so that no new one takes their address.
  std::deque<ncclComm> all;
  std::set<ncclComm_t> live;
  int aborted = 0;
  int ids = 0;
  std::optional<OpenGroup> open;
};

Library& library() {
  static Library instance;
  return instance;
}

ncclComm& alive(ncclComm_t comm) {
  if (!library().live.contains(comm)) throw Error("an NCCL group was used after its end");
  return *comm;
}

ncclComm& ready(ncclComm_t comm) {
  if (alive(comm).polls_left > 0 || !comm->joined)
    throw Error("an NCCL group was used while a call on it was in progress");
  return *comm;
}

ncclResult_t in_progress(ncclComm_t comm) {
  comm->polls_left = 2;
  return ncclInProgress;
}

Stream* stream_of(ncclComm_t comm, cudaStream_t stream) {
  return ready(comm).stream = reinterpret_cast<Stream*>(stream);
}

size_t width_of(ncclDataType_t type) {
  return std::map<ncclDataType_t, size_t>{{ncclUint8, 1}, {ncclFloat32, 4}, {ncclFloat64, 8}}.at(
      type);
}

void add_input(Operation::Transfer& transfer, const void* from, size_t bytes) {
  transfer.from.emplace_back(static_cast<const char*>(from), bytes);
  transfer.issued.append(transfer.from.back().data(), bytes);
}

Operation::Transfer& grouped_transfer(ncclComm_t comm, int peer, cudaStream_t stream) {
  std::optional<OpenGroup>& open = library().open;
  if (!open) throw Error("a send or a receive outside a group can deadlock");
  stream_of(comm, stream);
  open->comm = comm;
  open->operation.group = comm->name;
  return open->operation.peers[comm->world_ranks.at(peer)];
}

/// Each member's world rank. The members meet through files, which have no order to upset.
std::vector<int> meet(const std::string& name, int ranks, int rank) {
  const auto file_of = [&](int member) {
    return meeting_folder() / format_text("{}.{}", name, member);
  };
  write_file(file_of(rank), std::to_string(network().rank()));
  std::vector<int> world_ranks;
  for (int member = 0; member < ranks; ++member) {
    network().wait_until([&] { return fs::exists(file_of(member)); }, "a member of an NCCL group");
    world_ranks.push_back(std::stoi(read_file(file_of(member))));
  }
  return world_ranks;
}

}  // namespace

int live_groups() { return static_cast<int>(library().live.size()); }

int aborted_groups() { return library().aborted; }

extern "C" {

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited" : "invalid usage";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const Id made{network().rank(), ++library().ids};
  std::memcpy(id, &made, sizeof made);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  if (config->blocking != 0) throw Error("a blocking NCCL group cannot be aborted safely");
  Id meeting;
  std::memcpy(static_cast<void*>(&meeting), &id, sizeof meeting);
  const std::string name = format_text("{}.{}", meeting.maker, meeting.number);
  *comm = &library().all.emplace_back(ncclComm{name, meet(name, ranks, rank)});
  library().live.insert(*comm);
  (*comm)->joined = !faults().unreachable;
  return in_progress(*comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  if (alive(comm).polls_left > 0) --comm->polls_left;
  if (comm->polls_left > 0 || !comm->joined) {
    *state = ncclInProgress;
    return ncclSuccess;
  }
  if (comm->stream != nullptr) comm->stream->settle();
  *state = faults().remote_error ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  if (ready(comm).stream != nullptr && !comm->stream->queue().idle())
    throw Error("an NCCL group was finalized with operations in flight");
  comm->finalized = true;
  return in_progress(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (!ready(comm).finalized) throw Error("an NCCL group was destroyed before it was finalized");
  library().live.erase(comm);
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (alive(comm).stream != nullptr) comm->stream->queue().discard();
  library().live.erase(comm);
  ++library().aborted;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  library().open.emplace();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  std::optional<OpenGroup> open = std::exchange(library().open, std::nullopt);
  if (!open) return ncclInvalidUsage;
  if (open->comm == nullptr) return ncclSuccess;
  open->comm->stream->enqueue(std::move(open->operation));
  return in_progress(open->comm);
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t /*operation*/, ncclComm_t comm, cudaStream_t stream) {
  Operation sum{.group = alive(comm).name, .summed_width = width_of(type)};
  for (const int peer : comm->world_ranks) {
    add_input(sum.peers[peer], from, count * sum.summed_width);
    sum.peers[peer].to.emplace_back(static_cast<char*>(to), count * sum.summed_width);
  }
  stream_of(comm, stream)->enqueue(std::move(sum));
  return in_progress(comm);
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  add_input(grouped_transfer(comm, peer, stream), from, count * width_of(type));
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  grouped_transfer(comm, peer, stream)
      .to.emplace_back(static_cast<char*>(to), count * width_of(type));
  return ncclSuccess;
}
}

}  // namespace modex::nccl_double
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
