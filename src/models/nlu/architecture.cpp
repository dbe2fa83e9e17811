#include "models/nlu/architecture.h"

#include <algorithm>

#include "config/architecture.h"
#include "core/error.h"
#include "models/nlu/allotment.h"

namespace modex {
namespace {

NluSpec spec_without_gates(const ModelConfig& config, const EncoderShape& encoder,
                           std::vector<Domain> domains) {
  const ArchitectureTraits& chosen = traits_of(config.architecture);
  const bool halved = chosen.experts == Experts::kUpperHalf;
  if (halved && encoder.layers < 2) {
    throw InputError("model.architecture is {}, which needs an encoder of 2 or more layers",
                     config.architecture);
  }
  const int64_t shared = halved ? (encoder.layers + 1) / 2 : encoder.layers;
  if (!chosen.low_rank && config.expert_rank != ModelConfig::kAuto)
    throw InputError("model.rank is set, but model.architecture is {}, not lowrank or adapter",
                     config.architecture);
  const int64_t parts = chosen.experts == Experts::kOnTop ? 2 : 4;
  const int64_t rank = config.expert_rank == ModelConfig::kAuto
                           ? std::max<int64_t>(encoder.width / parts, 1)
                           : config.expert_rank;
  return {.architecture = config.architecture,
          .encoder_name = config.encoder,
          .encoder = encoder,
          .shared_layers = chosen.shares_layers() ? shared : 0,
          .heads_per_domain = chosen.heads_per_domain,
          .out_of_domain_label =
              chosen.out_of_domain_label && config.ood_ratio > 0 && domains.size() > 1,
          .frozen_embeddings = config.encoder != "scratch",
          .domains = std::move(domains),
          .top_k = config.top_k,
          .whole_encoders = chosen.experts == Experts::kWholeEncoders,
          .router = chosen.heads_per_domain ? checked_router(config) : RouterKind::kNone,
          .mixing = config.mixing,
          .fallback = config.fallback,
          .slot_penalty = config.slot_penalty,
          .expert_rank = chosen.low_rank ? rank : 0};
}

}  // namespace

void check_architecture(const ModelConfig& config) {
  const int64_t layers = config.encoder == "scratch" ? config.scratch.layers : 2;
  check_takes_experts(config, spec_without_gates(config, {.layers = layers}, {}));
}

NluSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                  std::vector<Domain> domains) {
  NluSpec spec = spec_without_gates(config, encoder, std::move(domains));
  spec.gates = allot_experts(config, spec);
  return spec;
}

NluSpec classifier_spec(const NluSpec& spec) {
  return {.architecture = Architecture::kClassifier,
          .encoder_name = spec.encoder_name,
          .encoder = spec.encoder,
          .encoder_revision = spec.encoder_revision,
          .shared_layers = spec.encoder.layers,
          .heads_per_domain = true,
          .frozen_embeddings = spec.frozen_embeddings,
          .domains = spec.domains,
          .router = RouterKind::kClassifier};
}

}  // namespace modex
