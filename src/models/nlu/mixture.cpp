#include "models/nlu/mixture.h"

#include "kernels/tensors.h"

namespace modex {
namespace {

/// Also sorts the parts into the routes' order.
std::vector<Route> routes_of(std::vector<Mixture::Part>& parts) {
  std::ranges::stable_sort(parts, {}, &Mixture::Part::branch);
  std::vector<Route> routes;
  routes.reserve(parts.size());
  for (const Mixture::Part& part : parts) routes.push_back({part.route, part.branch});
  return routes;
}

}  // namespace

Mixture::Mixture(const Packing& routes, std::vector<Part> parts, size_t branches)
    : copies_(routes, routes_of(parts), branches), tokens_(routes.tokens()) {
  std::vector<float> weights;
  for (const Part& part : parts)
    weights.insert(weights.end(), routes.length(part.route), part.weight);
  weights_ = to_tensor(weights, routes.key.device()).unsqueeze(1);
}

at::Tensor Mixture::spread(const at::Tensor& rows) const {
  return rows.index_select(0, copies_.source_rows);
}

at::Tensor Mixture::blend(const at::Tensor& copied_rows) const {
  return weights_.new_zeros({tokens_, copied_rows.size(1)})
      .index_add_(0, copies_.source_rows, copied_rows.mul(weights_))
      .to(copied_rows.scalar_type());
}

}  // namespace modex
