#pragma once

#include "config/model.h"

namespace modex {

enum class Experts : uint8_t { kNone, kUpperHalf, kAllLayers, kWholeEncoders, kOnTop };

/// An architecture, as settings of the one model.
struct ArchitectureTraits {
  Experts experts;
  bool heads_per_domain;
  bool out_of_domain_label;
  RouterKind router;
  bool low_rank = false;

  bool shares_layers() const {
    return experts != Experts::kAllLayers && experts != Experts::kWholeEncoders;
  }
};
const ArchitectureTraits& traits_of(Architecture architecture);

/// `config.router`, or the architecture's own for `auto`. Throws an InputError, with the reason, if
/// the config's settings cannot go together.
RouterKind checked_router(const ModelConfig& config);

/// Throws an InputError unless the architecture has experts that can be mixed.
void check_mixing(Architecture architecture, int mixing);

}  // namespace modex
