#include "config/architecture.h"

namespace modex {

const ArchitectureTraits& traits_of(Architecture architecture) {
  static constexpr auto kTraits = std::to_array<ArchitectureTraits>({
      {Experts::kNone, false, false, RouterKind::kHead},                // dense
      {Experts::kNone, true, true, RouterKind::kClassifier},            // sue
      {Experts::kUpperHalf, true, true, RouterKind::kHead},             // hybrid
      {Experts::kUpperHalf, true, true, RouterKind::kPrototype},        // prototype
      {Experts::kAllLayers, true, true, RouterKind::kClassifier},       // moe
      {Experts::kWholeEncoders, true, false, RouterKind::kClassifier},  // individual
      {Experts::kUpperHalf, true, true, RouterKind::kHead, true},       // lowrank
      {Experts::kOnTop, true, false, RouterKind::kIntents, true},       // adapter
      {Experts::kNone, true, false, RouterKind::kClassifier},           // classifier
  });
  static_assert(kTraits.size() == enum_names(Architecture{}).size());
  return kTraits.at(static_cast<size_t>(architecture));
}

RouterKind checked_router(const ModelConfig& config) {
  const ArchitectureTraits& chosen = traits_of(config.architecture);
  const RouterKind router = config.router == RouterKind::kAuto ? chosen.router : config.router;
  if (!chosen.shares_layers() && router != RouterKind::kClassifier) {
    throw InputError(
        "model.router is {}, which reads the last shared layer, but {} shares no layer; use "
        "model.router=classifier",
        router, config.architecture);
  }
  if (config.architecture == Architecture::kPrototype && router != RouterKind::kPrototype &&
      router != RouterKind::kGmm) {
    throw InputError(
        "model.architecture prototype routes by prototype or gmm; with model.router={} it is "
        "hybrid",
        router);
  }
  check_mixing(config.architecture, config.mixing);
  return router;
}

void check_mixing(Architecture architecture, int mixing) {
  const Experts experts = traits_of(architecture).experts;
  if (mixing > 1 && (experts == Experts::kNone || experts == Experts::kWholeEncoders))
    throw InputError("mixing is {}, but {} has no feed-forward experts to mix", mixing,
                     architecture);
}

}  // namespace modex
