#include "train/nlu/partition.h"

#include <algorithm>
#include <map>

#include "core/format.h"

namespace modex {
namespace {

/// What one replica group has of one micro-batch.
class GroupBatch {
 public:
  GroupBatch(const std::vector<Branch>& branches, const Placement& placement, int replica)
      : branches_(&branches),
        placement_(&placement),
        replica_(replica),
        size_(static_cast<int>(placement.members(replica).size())) {}

  void add(const Example& example, int member) {
    examples_.push_back(&example);
    trunk_members_.push_back(member);
    route_members_.insert(route_members_.end(), example.routes().size(), member);
  }

  /// The trunk is assigned by the same rule as the routes, so most real utterances start where
  /// their expert is, and need not move at all.
  void assign_near_experts(const BatchPartition& partition) {
    std::vector<RowBlock> blocks;
    const auto members_for_blocks = [&] {
      std::vector<int> homes = placement_->route(replica_, blocks);
      if (partition.move_all) return homes;
      std::vector<int64_t> tokens(blocks.size());
      std::ranges::transform(blocks, tokens.begin(), &RowBlock::rows);
      return balance_near_homes(tokens, homes, size_);
    };
    if (!partition.fixed_ranks) {
      for (const Example* example : examples_)
        blocks.push_back(block_of(*example, example->branch, RowBlock::kAnywhere));
      trunk_members_ = members_for_blocks();
      blocks.clear();
    }
    for (size_t i = 0; i < examples_.size(); ++i) {
      for (const int32_t branch : examples_[i]->routes())
        blocks.push_back(block_of(*examples_[i], branch, trunk_members_[i]));
    }
    route_members_ = members_for_blocks();
  }

  /// By member.
  std::vector<MicroBatch> parts() const {
    std::vector<MicroBatch> parts(size_);
    for (MicroBatch& part : parts) {
      part.departures.resize(size_);
      part.arrivals.resize(size_);
    }
    std::vector<int64_t> demand(size_ * branches_->size(), 0);
    auto route_member = route_members_.begin();
    for (size_t i = 0; i < examples_.size(); ++i) {
      const Example& example = *examples_[i];
      std::map<int, std::vector<int32_t>> branches_at;
      for (const int32_t branch : example.routes()) {
        demand[(*route_member * branches_->size()) + branch] += std::ssize(example.ids);
        branches_at[*route_member++].push_back(branch);
      }
      MicroBatch& source = parts[trunk_members_[i]];
      for (auto& [member, branches] : branches_at) {
        Visit visit{example, std::erase(branches, example.branch) > 0};
        visit.example.foreign_branches = std::move(branches);
        source.departures[member].push_back(static_cast<int32_t>(source.examples.size()));
        parts[member].arrivals[trunk_members_[i]].push_back(std::move(visit));
      }
      source.examples.push_back(example);
    }
    for (MicroBatch& part : parts) part.demand = demand;
    return parts;
  }

 private:
  /// Gates choose later, so any of the branch's experts is as good a guess as another.
  RowBlock block_of(const Example& example, int index, int from) const {
    const Branch& branch = (*branches_)[index];
    const int expert =
        branch.first_expert + static_cast<int>(example.dropout_seed % branch.families.size());
    return {expert, from, std::ssize(example.ids)};
  }

  const std::vector<Branch>* branches_;
  const Placement* placement_;
  int replica_;
  int size_;
  std::vector<const Example*> examples_;
  std::vector<int> trunk_members_;
  /// For each route of each example in turn.
  std::vector<int> route_members_;
};

/// For people.
std::string name_of_expert(const Branch& branch, int number) {
  return branch.has_gate() ? format_text("{}.{}", branch.name, number) : branch.name;
}

}  // namespace

int fixed_rank(std::span<const int32_t> ids, int ranks) {
  Random random(0);
  for (const int32_t id : ids) random = random.fork(id);
  return static_cast<int>(random.below(ranks));
}

std::vector<Placement::Flow> expected_flows(const NluSpec& spec,
                                            const std::vector<Branch>& branches,
                                            const Placement& placement, int replica,
                                            std::span<const int64_t> demand) {
  if (!spec.has_experts()) return {};
  std::vector<int64_t> by_expert;
  for (size_t index = 0; index < demand.size(); ++index) {
    const Branch& branch = branches[index % branches.size()];
    const int64_t tokens = demand[index] * (branch.has_gate() ? spec.copies_per_token(branch) : 1);
    for (int number = 0; number < branch.experts(); ++number)
      by_expert.push_back((tokens + number) / branch.experts());
  }
  return placement.flows(replica, by_expert);
}

std::vector<std::string> experts_held_by(const NluSpec& spec, const Placement& placement,
                                         int rank) {
  std::vector<std::string> names;
  for (const Branch& branch : spec.branches()) {
    for (int number = 0; spec.has_experts() && number < branch.experts(); ++number) {
      if (!placement.holds(rank, branch.first_expert + number)) continue;
      names.push_back(name_of_expert(branch, number));
    }
  }
  return names;
}

std::vector<std::string> copied_experts(const NluSpec& spec, const Placement& placement) {
  std::vector<std::string> counts;
  for (const Branch& branch : spec.branches()) {
    for (int number = 0; spec.has_experts() && number < branch.experts(); ++number) {
      if (const size_t copies = placement.holders(branch.first_expert + number).size(); copies > 1)
        counts.push_back(format_text("{} {}", name_of_expert(branch, number), copies));
    }
  }
  return counts;
}

std::vector<RankBatch> partition_batch(std::span<const Example> examples,
                                       const Placement& placement,
                                       const BatchPartition& partition) {
  const int ranks = placement.ranks();
  RankBatch common{.utterances = std::ranges::count(examples, false, &Example::borrowed),
                   .used_branches = std::vector<uint8_t>(partition.branches.size(), 0)};
  std::vector<int64_t> costs;
  for (const Example& example : examples) {
    // An example passes the trunk once, and the layers above once per route.
    const std::vector<int32_t> routes = example.routes();
    costs.push_back(std::ssize(example.ids) * (1 + std::ssize(routes)));
    for (const int32_t branch : routes) common.used_branches[branch] = 1;
    common.words += std::ssize(example.words);
    common.tokens += std::ssize(example.ids) * std::ssize(routes);
  }

  std::vector<GroupBatch> groups;
  const int group_count = partition.micro_batches * placement.replicas();
  groups.reserve(group_count);
  for (int i = 0; i < group_count; ++i)
    groups.emplace_back(partition.branches, placement, i % placement.replicas());
  const std::vector<int> bins = balance(costs, ranks * partition.micro_batches);
  for (size_t i = 0; i < examples.size(); ++i) {
    const int rank = partition.fixed_ranks ? fixed_rank(examples[i].ids, ranks) : bins[i] % ranks;
    groups[(bins[i] / ranks * placement.replicas()) + placement.replica_of(rank)].add(
        examples[i], placement.member_of(rank));
  }

  std::vector<RankBatch> shares(ranks, common);
  for (int i = 0; i < group_count; ++i) {
    if (partition.move) groups[i].assign_near_experts(partition);
    std::vector<MicroBatch> parts = groups[i].parts();
    for (const int rank : placement.members(i % placement.replicas()))
      shares[rank].micro_batches.push_back(std::move(parts[placement.member_of(rank)]));
  }
  return shares;
}

}  // namespace modex
