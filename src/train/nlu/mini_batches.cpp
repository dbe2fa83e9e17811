#include "train/nlu/mini_batches.h"

#include "kernels/tensors.h"
#include "nn/rows.h"
#include "train/nlu/cost.h"

namespace modex {

at::Tensor MiniBatch::pool(const at::Tensor& states) const {
  const Tape tape = Tape::inference();
  return mean_pool(tape, trunk->readable(tape, states).to(at::kFloat), batch.packing);
}

int64_t MiniBatch::flops(const EncoderShape& shape, int64_t layers) const {
  int64_t sum = 0;
  for (const std::vector<int32_t>& sequence : ids)
    sum += forward_flops(shape, layers, std::ssize(sequence));
  return sum;
}

void for_each_mini_batch(const ShardedNluModel& model, std::span<const Utterance> rows,
                         const MiniBatchVisitor& visit) {
  constexpr size_t kEnoughTokens = 2048;
  for (auto row = rows.begin(); row != rows.end();) {
    MiniBatch mini_batch{.trunk = &model.network().trunk()};
    TokenBatch::Builder builder;
    std::vector<int64_t> domains;
    for (size_t tokens = 0; row != rows.end() && tokens < kEnoughTokens; ++row) {
      const std::optional<int> domain = model.spec().find_domain(row->domain);
      if (!domain && !row->domain.empty()) continue;
      domains.push_back(domain.value_or(-1));
      mini_batch.rows.push_back(&*row);
      builder.add(mini_batch.ids.emplace_back(model.encode(row->text).ids));
      tokens += mini_batch.ids.back().size();
    }
    if (domains.empty()) return;
    mini_batch.batch = builder.build(model.device());
    mini_batch.domains = to_tensor(domains, model.device());
    visit(mini_batch);
  }
}

void for_each_mini_batch(const ShardedNluModel& model, NluService& service, const Scatter& scatter,
                         const MiniBatchVisitor& visit) {
  scatter_rows(service, scatter,
               [&](std::span<const Utterance> rows) { for_each_mini_batch(model, rows, visit); });
}

}  // namespace modex
