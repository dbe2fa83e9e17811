#include "models/nlu/router.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "core/error.h"
#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {

DomainStatistics::DomainStatistics(int64_t domains, int64_t width, at::Device device)
    : width_(width),
      sums_(at::zeros({domains, 1 + (2 * width)}, at::device(device).dtype(at::kDouble))) {}

void DomainStatistics::add(const at::Tensor& pooled, const at::Tensor& domains) const {
  const at::Tensor x = pooled.to(at::kDouble);
  sums_.index_add_(0, domains, at::cat({x.new_ones({x.size(0), 1}), x, x.square()}, 1));
}

void DomainStatistics::sum_over(Communicator& world) const {
  world.all_reduce(sums_.view(-1), "the domains' statistics")->wait();
}

at::Tensor DomainStatistics::mean_of(int64_t power) const {
  return sums_.narrow(1, 1 + ((power - 1) * width_), width_)
      .div(sums_.narrow(1, 0, 1).clamp_min(1));
}

at::Tensor DomainStatistics::means() const { return mean_of(1).to(at::kFloat); }

at::Tensor DomainStatistics::variances() const {
  constexpr double kPriorUtterances = 8;
  constexpr double kLeast = 1e-3;
  const at::Tensor counts = sums_.narrow(1, 0, 1);
  const at::Tensor own = mean_of(2).sub(mean_of(1).square());
  return own.lerp(own.mean(1, true), counts.div(kPriorUtterances).add(1).reciprocal())
      .clamp_min(kLeast)
      .to(at::kFloat);
}

at::Tensor prototype_logits(const at::Tensor& pooled, const at::Tensor& means) {
  return gemm(pooled, means.t()).mul_(2).sub_(means.square().sum(1));
}

at::Tensor mixture_logits(const at::Tensor& pooled, const at::Tensor& means,
                          const at::Tensor& variances, const std::vector<Domain>& domains) {
  std::vector<int64_t> sizes(domains.size());
  std::ranges::transform(domains, sizes.begin(), &Domain::utterances);
  const at::Tensor distances = pooled.unsqueeze(1).sub(means).square_().div_(variances).sum(2);
  return distances.add_(variances.log().sum(1))
      .mul_(-0.5)
      .add_(to_tensor(sizes, pooled.device()).to(at::kFloat).log());
}

Router::Router(const NluSpec& spec, UnitRegistry& registry)
    : domains_(spec.domains), scores_intents_(spec.router == RouterKind::kIntents) {
  for (const Domain& domain : domains_)
    first_classes_.push_back(first_classes_.back() +
                             (scores_intents_ ? std::ssize(domain.intents) : 1));
  Unit& unit = registry.add(
      {.name = kUnit,
       .role = Unit::Role::kHead,
       .trainable = spec.router == RouterKind::kHead || scores_intents_ || spec.is_classifier(),
       .refitted = true,
       .always_fp32 = true});
  const std::vector<int64_t> shape = {first_classes_.back() + (scores_intents_ ? 1 : 0),
                                      spec.encoder.width};
  if (!spec.routes_by_statistics()) {
    head_.emplace(unit, "router", shape[1], shape[0]);
    return;
  }
  means_ = &unit.declare("router.means", shape, Parameter::Start::kZeros);
  if (spec.router == RouterKind::kGmm)
    variances_ = &unit.declare("router.variances", shape, Parameter::Start::kOnes);
}

at::Tensor Router::operator()(const Tape& tape, const at::Tensor& pooled) const {
  if (head_) return (*head_)(tape, pooled);
  if (variances_ == nullptr) return prototype_logits(pooled, means_->value);
  return mixture_logits(pooled, means_->value, variances_->value, domains_);
}

at::Tensor Router::similarities(const at::Tensor& pooled, const at::Tensor& logits,
                                const at::Tensor& divisors) {
  return logits.div(divisors).div_(pooled.norm(2, 1, true).clamp_min_(kShortest));
}

at::Tensor Router::row_divisors(double longest_row) const {
  const at::Tensor rows = row_lengths();
  if (longest_row > 0) rows.clamp_max_(longest_row);
  return rows.clamp_min_(kShortest);
}

const Linear& Router::head() const {
  if (!head_) throw Error("this router has no head");
  return *head_;
}

void Router::fit(const DomainStatistics& statistics, const at::Tensor& domains) const {
  means_->value.index_copy_(0, domains, statistics.means().index_select(0, domains));
  if (variances_ != nullptr)
    variances_->value.index_copy_(0, domains, statistics.variances().index_select(0, domains));
}

}  // namespace modex
