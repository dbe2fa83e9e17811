#include "parallel/shard_collective.h"

#include <utility>

#include "parallel/all_to_all_buffers.h"

namespace modex {

ShardCollective::ShardCollective(const Layout& layout, Kind kind,
                                 std::vector<ShardedBuffer> buffers, std::string_view what)
    : layout_(&layout), kind_(kind), buffers_(std::move(buffers)), what_(what) {
  start_stage(kind == Kind::kAllGather && layout.placement().nodes() > 1);
}

void ShardCollective::start_stage(bool between_nodes) {
  const bool reducing = kind_ == Kind::kReduceScatter;
  PeerBuffers messages;
  for (const auto& [numbers, hops] : buffers_) {
    const Hop& hop = between_nodes ? hops->between_nodes : hops->within_node;
    for (const auto [peer, begin, end] : hop.sends)
      (reducing ? messages.sends : messages.receives)
          .push_back({peer, numbers.slice(0, begin, end)});
    for (const auto& [begin, end, peers] : hop.sums) {
      const at::Tensor sum = numbers.slice(0, begin, end);
      if (reducing) terms_.push_back({sum, sum.new_empty({std::ssize(peers), end - begin})});
      for (int64_t i = 0; i < std::ssize(peers); ++i) {
        (reducing ? messages.receives : messages.sends)
            .push_back({peers[i], reducing ? terms_.back().received[i] : sum});
      }
    }
  }
  work_ = (between_nodes ? layout_->network() : layout_->world()).send_receive(messages, what_);
}

void ShardCollective::end_stage() {
  if (!work_) return;
  std::exchange(work_, nullptr)->wait();
  for (const auto& [sum, received] : std::exchange(terms_, {}))
    sum.add_(received.size(0) == 1 ? received[0] : received.sum(0));
}

void ShardCollective::end_first_stage() {
  if (!std::exchange(in_first_stage_, false)) return;
  end_stage();
  if (layout_->placement().nodes() > 1) start_stage(kind_ == Kind::kReduceScatter);
}

void ShardCollective::wait() {
  end_first_stage();
  end_stage();
}

}  // namespace modex
