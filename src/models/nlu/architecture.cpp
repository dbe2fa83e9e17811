#include "models/nlu/architecture.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "models/nlu/allotment.h"

namespace modex {
namespace {

enum class Experts : uint8_t { kNone, kUpperHalf, kAllLayers, kWholeEncoders };

struct Architecture {
  std::string_view name;
  Experts experts;
  bool heads_per_domain;
  bool out_of_domain_label;
  std::string_view router;
  bool low_rank = false;

  bool shares_layers() const { return experts == Experts::kNone || experts == Experts::kUpperHalf; }
};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"dense", Experts::kNone, false, false, "head"},
    {"sue", Experts::kNone, true, true, "classifier"},
    {"hybrid", Experts::kUpperHalf, true, true, "head"},
    {"prototype", Experts::kUpperHalf, true, true, "prototype"},
    {"moe", Experts::kAllLayers, true, true, "classifier"},
    {"individual", Experts::kWholeEncoders, true, false, "classifier"},
    {"lowrank", Experts::kUpperHalf, true, true, "head", true},
});

const Architecture& architecture_of(const ModelConfig& config) {
  const auto* found = std::ranges::find(kArchitectures, config.architecture, &Architecture::name);
  if (found == kArchitectures.end()) throw Error("no architecture is '{}'", config.architecture);
  return *found;
}

[[noreturn]] void refuse_mixing(std::string_view architecture, int mixing) {
  throw InputError("mixing is {}, but {} has no feed-forward experts to mix", mixing, architecture);
}

ModelSpec spec_without_gates(const ModelConfig& config, const EncoderShape& encoder,
                             std::vector<Domain> domains) {
  const Architecture& chosen = architecture_of(config);
  const bool halved = chosen.experts == Experts::kUpperHalf;
  if (halved && encoder.layers < 2) {
    throw InputError("model.architecture is {}, which needs an encoder of 2 or more layers",
                     chosen.name);
  }
  const int64_t shared = halved ? (encoder.layers + 1) / 2 : encoder.layers;
  if (!chosen.low_rank && config.rank != ModelConfig::kAuto)
    throw InputError("model.rank is set, but model.architecture is {}, not lowrank", chosen.name);
  const int64_t rank =
      config.rank == ModelConfig::kAuto ? std::max<int64_t>(encoder.width / 4, 1) : config.rank;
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
          .router = chosen.heads_per_domain ? checked_router(config) : "none",
          .mixing = config.mixing,
          .fallback = config.fallback,
          .rank = chosen.low_rank ? rank : 0};
}

}  // namespace

std::vector<std::string> architecture_names() {
  std::vector<std::string> names(kArchitectures.size());
  std::ranges::transform(kArchitectures, names.begin(), &Architecture::name);
  return names;
}

std::string checked_router(const ModelConfig& config) {
  const Architecture& chosen = architecture_of(config);
  std::string router = config.router == "auto" ? std::string(chosen.router) : config.router;
  if (!chosen.shares_layers() && router != "classifier") {
    throw InputError(
        "model.router is {}, which reads the last shared layer, but {} shares no layer; use "
        "model.router=classifier",
        router, chosen.name);
  }
  if (chosen.name == "prototype" && router != "prototype" && router != "gmm") {
    throw InputError(
        "model.architecture prototype routes by prototype or gmm; with model.router={} it is "
        "hybrid",
        router);
  }
  if (config.mixing > 1 &&
      (chosen.experts == Experts::kNone || chosen.experts == Experts::kWholeEncoders))
    refuse_mixing(chosen.name, config.mixing);
  return router;
}

void check_mixing(const ModelSpec& spec, int mixing) {
  if (mixing > 1 && (!spec.has_experts() || spec.whole_encoders))
    refuse_mixing(spec.architecture, mixing);
}

void check_architecture(const ModelConfig& config) {
  const int64_t layers = config.encoder == "scratch" ? config.scratch.layers : 2;
  check_takes_experts(config, spec_without_gates(config, {.layers = layers}, {}));
}

ModelSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                    std::vector<Domain> domains) {
  ModelSpec spec = spec_without_gates(config, encoder, std::move(domains));
  spec.gates = allot_experts(config, spec);
  return spec;
}

ModelSpec classifier_spec(const ModelSpec& spec) {
  return {.architecture = ModelSpec::kClassifier,
          .encoder_name = spec.encoder_name,
          .encoder = spec.encoder,
          .shared_layers = spec.encoder.layers,
          .heads_per_domain = true,
          .frozen_embeddings = spec.frozen_embeddings,
          .domains = spec.domains,
          .router = ModelSpec::kClassifier};
}

}  // namespace modex
