#include "models/nlu/domain_encoders.h"

#include "kernels/tensors.h"

namespace modex {
namespace {

/// Attention needs to know where the sequences that arrive begin, and dropout their seeds.
PackingPtr packing_at_owners(const PackingPtr& sent, const ExchangePlan& plan) {
  if (plan.moves_nothing()) return sent;
  std::vector<int64_t> notes;
  for (int64_t s = 0; s < sent->sequences(); ++s) {
    for (int64_t i = 0; i < sent->length(s); ++i)
      notes.insert(notes.end(), {sent->length(s), static_cast<int64_t>(sent->seeds[s])});
  }
  const at::Device device = sent->key.device();
  const at::Tensor arrived = plan.dispatch(to_tensor(notes, device).view({sent->tokens(), 2}));
  plan.group().drain();
  const at::Tensor host = arrived.cpu().contiguous();
  const std::span received(host.const_data_ptr<int64_t>(), static_cast<size_t>(host.numel()));
  std::vector<int64_t> lengths;
  std::vector<uint64_t> seeds;
  for (size_t at = 0; at < received.size(); at += 2 * lengths.back()) {
    lengths.push_back(received[at]);
    seeds.push_back(received[at + 1]);
  }
  return pack(lengths, std::move(seeds), device);
}

}  // namespace

void DomainEncoders::add(Unit& unit, const Embeddings& embeddings) {
  const EncoderShape& shape = embeddings.shape();
  layers_.resize(shape.layers);
  for (int64_t layer = 0; layer < shape.layers; ++layer)
    layers_[layer].push_back({Layer(unit, layer, embeddings), FeedForward(unit, layer, shape)});
}

at::Tensor DomainEncoders::operator()(const Tape& tape, const at::Tensor& x,
                                      const PackingPtr& packing, const ExchangePlan& plan,
                                      bool x_learns) const {
  const PackingPtr here = packing_at_owners(packing, plan);
  if (x_learns) tape.record([&plan](const at::Tensor& grad) { return plan.combine(grad); });
  at::Tensor rows = plan.dispatch(x);
  for (const std::deque<WholeLayer>& domains : layers_) {
    std::vector<Layer::Group> groups;
    std::vector<LinearGroup> ups;
    std::vector<LinearGroup> downs;
    for (const auto& [domain, count] : plan.segments()) {
      if (count == 0) continue;
      groups.push_back({&domains[domain].layer, count});
      ups.push_back({domains[domain].network.up, count});
      downs.push_back({domains[domain].network.down, count});
    }
    if (groups.empty()) break;
    const auto networks = [&](const Tape& inner, const at::Tensor& input) {
      const InPhase phase(Phase::kExperts);
      return feed_forward(inner, input, maps_of(ups, input.size(1), ups[0].linear.outputs()),
                          maps_of(downs, downs[0].linear.inputs(), input.size(1)));
    };
    rows = Layer::run(tape, rows, here, groups, networks, x_learns || &domains != layers_.data());
  }
  tape.record([&plan](const at::Tensor& grad) { return plan.dispatch(grad); });
  return plan.combine(rows);
}

}  // namespace modex
