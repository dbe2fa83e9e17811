#include <cmath>
#include <ostream>

#include "core/format.h"
#include "core/json.h"
#include "core/memory.h"
#include "run/nli/commands.h"
#include "run/nli/forecast.h"
#include "run/nlu/commands.h"
#include "run/nlu/forecast.h"

namespace modex {
namespace {

Json to_json(const Forecast& plan, const Rates& rates) {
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
          {"replicas", plan.replicas},
          {"readers", plan.readers},
          {"parameters", plan.parameters},
          {"inference_parameters", plan.footprint.inference_parameters},
          {"shared_share", plan.footprint.shared_share},
          {"model_bytes", plan.model_bytes},
          {"checkpoint_bytes", plan.checkpoint_bytes},
          {"exchange_bytes_per_step", plan.exchange.all},
          {"reduction_bytes_per_step", plan.reduction.all},
          {"batch_bytes_per_step", plan.batches.all},
          {"exchange_bytes_between_nodes_per_step", plan.exchange.between_nodes},
          {"reduction_bytes_between_nodes_per_step", plan.reduction.between_nodes},
          {"batch_bytes_between_nodes_per_step", plan.batches.between_nodes},
          {"bytes_between_nodes_per_step", plan.bytes_between_nodes()},
          {"shared_imbalance", plan.shared_imbalance},
          {"expert_imbalance", plan.expert_imbalance},
          {"worst_expert_imbalance", plan.worst_expert_imbalance},
          {"seconds_per_step", plan.seconds.total()},
          {"projected_seconds",
           {{"compute", plan.seconds.compute},
            {"optimizer", plan.seconds.optimizer},
            {"within_nodes", plan.seconds.within_nodes},
            {"between_nodes", plan.seconds.between_nodes}}},
          {"rates",
           {{"tflops", rates.tflops},
            {"memory", rates.memory},
            {"link", rates.link},
            {"network", rates.network}}},
          {"ranks", ranks}};
}

void print(const Forecast& plan, const Rates& rates, std::ostream& out) {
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
      << format_text("layout     replicas {}, readers {}\n", plan.replicas, plan.readers)
      << format_text(
             "per step   {} exchanged, {} reduced and {} of batches, by all ranks together\n",
             bytes_text(plan.exchange.all), bytes_text(plan.reduction.all),
             bytes_text(plan.batches.all))
      << format_text(
             "network    {} between nodes: {} exchanged, {} reduced and {} of batches\n",
             bytes_text(plan.bytes_between_nodes()), bytes_text(plan.exchange.between_nodes),
             bytes_text(plan.reduction.between_nodes), bytes_text(plan.batches.between_nodes))
      << format_text(
             "busiest    {:.2f}x the mean tokens in the shared layers at worst, and {:.2f}x in the "
             "experts over {} steps ({:.2f}x at worst)\n",
             plan.shared_imbalance, plan.expert_imbalance, plan.steps, plan.worst_expert_imbalance)
      << format_text("projected  {:.1f} ms a step, if none of these overlap:\n",
                     1e3 * plan.seconds.total());
  const auto part = [&](double seconds, std::string_view what, double rate, std::string_view unit) {
    out << format_text("{:>16.1f} ms {} at {} {}\n", 1e3 * seconds, what, rate, unit);
  };
  part(plan.seconds.compute, "computing", rates.tflops, "TFLOP/s a rank");
  part(plan.seconds.optimizer, "in the optimizer", rates.memory, "GB/s a rank");
  part(plan.seconds.within_nodes, "sending within nodes", rates.link, "GB/s a rank");
  part(plan.seconds.between_nodes, "sending between nodes", rates.network, "GB/s a node");
}

void show_plan(decltype(nlu_forecast) forecast, const RunConfig& config,
               const PlanArguments& arguments, std::ostream& out) {
  const int per_node = arguments.ranks_per_node > 0 ? arguments.ranks_per_node : arguments.ranks;
  const Rates& rates = arguments.rates;
  Cluster cluster{.ranks = arguments.ranks, .ranks_per_node = per_node, .rates = rates};
  if (arguments.memory_gigabytes > 0)
    cluster.rank_memory_bytes = std::llround(arguments.memory_gigabytes * 1e9);

  const Forecast plan = forecast(config, cluster, arguments.steps);
  if (arguments.json) {
    out << to_json(plan, rates).dump() << '\n';
  } else {
    print(plan, rates, out);
  }
}

}  // namespace

void nlu_plan(const RunConfig& config, const PlanArguments& arguments, std::ostream& out) {
  show_plan(nlu_forecast, config, arguments, out);
}

void nli_plan(const RunConfig& config, const PlanArguments& arguments, std::ostream& out) {
  show_plan(nli_forecast, config, arguments, out);
}

}  // namespace modex
