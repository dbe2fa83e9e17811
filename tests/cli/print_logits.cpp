// print_logits MODEL DOMAIN: for each line of input, what that domain's heads give, as JSON.
#include <iostream>

#include "core/json.h"
#include "infer/nlu/sharded_model.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

std::vector<float> numbers_of(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.contiguous();
  return {floats_of(flat).begin(), floats_of(flat).end()};
}

Json logits_of(const ShardedNluModel& model, int branch, const std::string& text) {
  const NluModel& network = model.network();
  const Tape tape = Tape::inference();
  const Encoding encoding = model.encode(text);
  TokenBatch::Builder builder;
  builder.add(encoding.ids);
  const TokenBatch batch = builder.build(at::kCPU);
  const std::vector<Route> routes = {{0, branch, encoding.anchors}};
  const RoutedBatch routed(*batch.packing, routes, network.branches().size());
  const ExchangePlan plan = ExchangePlan::negotiate(model.layout(), routed.token_counts, at::kCPU);
  const at::Tensor top = network.branch(tape, network.trunk()(tape, batch), routed,
                                        {.layout = &model.layout(), .plan = &plan});
  Json anchors = Json::array();
  for (const auto [piece, shift] : encoding.anchors) anchors.push_back({piece, shift});
  return {{"ids", encoding.ids},
          {"anchors", anchors},
          {"intent", numbers_of(network.intent_logits(tape, top, routed))},
          {"slots", numbers_of(network.slot_logits(tape, top, routed))}};
}

}  // namespace
}  // namespace modex

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto alone = modex::make_local_communicator();
  const auto model = modex::ShardedNluModel::load(argv[1], {alone.get()});
  const int branch =
      model->spec().heads_per_domain ? model->spec().find_domain(argv[2]).value_or(0) : 0;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << modex::logits_of(*model, branch, line) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
