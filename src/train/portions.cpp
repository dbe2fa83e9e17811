#include "train/portions.h"

#include "core/tensors.h"
#include "models/ops/rows.h"
#include "train/cost.h"

namespace modex {

at::Tensor Portion::pool(const at::Tensor& states) const {
  return mean_pool(Pass::inference(), states.to(at::kFloat), batch.packing);
}

int64_t Portion::flops(const EncoderShape& shape, int64_t layers) const {
  int64_t sum = 0;
  for (const std::vector<int32_t>& sequence : ids)
    sum += forward_flops(shape, layers, std::ssize(sequence));
  return sum;
}

void in_portions(const ShardedModel& model, std::span<const Utterance> rows,
                 const PortionVisitor& visit) {
  constexpr size_t kEnoughTokens = 2048;
  for (auto row = rows.begin(); row != rows.end();) {
    Portion portion;
    TokenBatch::Builder builder;
    std::vector<int64_t> domains;
    for (size_t tokens = 0; row != rows.end() && tokens < kEnoughTokens; ++row) {
      const std::optional<int> domain = model.spec().find_domain(row->domain);
      if (!domain) continue;
      domains.push_back(*domain);
      builder.add(portion.ids.emplace_back(model.encode(row->text).ids));
      tokens += portion.ids.back().size();
    }
    if (domains.empty()) return;
    portion.batch = builder.build(model.device());
    portion.domains = to_tensor(domains, model.device());
    visit(portion);
  }
}

void in_portions(const ShardedModel& model, DatasetService& service, const Deal& deal,
                 const PortionVisitor& visit) {
  deal_rows(service, deal,
            [&](std::span<const Utterance> rows) { in_portions(model, rows, visit); });
}

}  // namespace modex
