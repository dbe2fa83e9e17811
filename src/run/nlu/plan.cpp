#include <cmath>
#include <ostream>

#include "core/format.h"
#include "core/json.h"
#include "core/memory.h"
#include "run/nlu/commands.h"
#include "run/nlu/forecast.h"

namespace modex {
namespace {

Json to_json(const Forecast& plan) {
  Json ranks = Json::array();
  for (const Forecast::Rank& rank : plan.ranks) {
    ranks.push_back({{"rank", ranks.size()},
                     {"node", rank.node},
                     {"replica", rank.replica},
                     {"experts", rank.experts},
                     {"state_bytes", rank.state_bytes},
                     {"activation_bytes", rank.activation_bytes},
                     {"snapshot_bytes", rank.snapshot_bytes},
                     {"shared_tokens_per_step", rank.shared_tokens},
                     {"expert_tokens_per_step", rank.expert_tokens},
                     {"exchange_bytes_per_step", rank.exchange_bytes}});
  }
  return {{"steps", plan.steps},
          {"parameters", plan.parameters},
          {"inference_parameters", plan.footprint.inference_parameters},
          {"shared_share", plan.footprint.shared_share},
          {"model_bytes", plan.model_bytes},
          {"checkpoint_bytes", plan.checkpoint_bytes},
          {"exchange_bytes_per_step", plan.exchange_bytes},
          {"exchange_bytes_between_nodes_per_step", plan.exchange_bytes_between_nodes},
          {"reduction_bytes_per_step", plan.reduction_bytes},
          {"shared_imbalance", plan.shared_imbalance},
          {"expert_imbalance", plan.expert_imbalance},
          {"ranks", ranks}};
}

void print(const Forecast& plan, std::ostream& out) {
  constexpr std::string_view kRow = "{:>4}{:>5}{:>8}{:>11}{:>12}{:>11}{:>8}{:>8}{:>10}  {}\n";
  const auto size = [](int64_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  out << format_text("{:>51}{:>26}\n", "memory", "tokens and bytes per step")
      << format_text(kRow, "rank", "node", "replica", "state", "activations", "saving", "shared",
                     "experts", "sent", "holds");
  for (size_t number = 0; number < plan.ranks.size(); ++number) {
    const Forecast::Rank& rank = plan.ranks[number];
    out << format_text(kRow, number, rank.node, rank.replica, size(rank.state_bytes),
                       size(rank.activation_bytes), size(rank.snapshot_bytes),
                       std::lround(rank.shared_tokens), std::lround(rank.expert_tokens),
                       bytes_text(rank.exchange_bytes), listing(rank.experts));
  }
  out << format_text("\nmodel      {:.1f}M parameters: {}, or {} with the optimizer's state\n",
                     static_cast<double>(plan.parameters) / 1e6, size(plan.model_bytes),
                     size(plan.checkpoint_bytes))
      << format_text(
             "per step   {} exchanged ({} between nodes) and {} reduced, by all ranks together\n",
             bytes_text(plan.exchange_bytes), bytes_text(plan.exchange_bytes_between_nodes),
             bytes_text(plan.reduction_bytes))
      << format_text(
             "busiest    {:.2f}x the mean tokens in the shared layers at worst, and {:.2f}x in the "
             "experts over {} steps\n",
             plan.shared_imbalance, plan.expert_imbalance, plan.steps);
}

}  // namespace

void nlu_plan(const RunConfig& config, const PlanArguments& arguments, std::ostream& out) {
  const int per_node = arguments.ranks_per_node > 0 ? arguments.ranks_per_node : arguments.ranks;

  const Forecast plan = forecast(config, {arguments.ranks, per_node}, arguments.steps);
  if (arguments.json) {
    out << to_json(plan).dump() << '\n';
  } else {
    print(plan, out);
  }
}

}  // namespace modex
