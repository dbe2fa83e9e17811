#pragma once

#include <string>
#include <vector>

#include "models/nlu/spec.h"

// The architectures, as settings of one model.
namespace modex {

std::vector<std::string> architecture_names();

/// `config.router`, or the architecture's own for "auto". Throws an InputError, with the reason, if
/// the config's settings cannot go together.
std::string checked_router(const ModelConfig& config);
/// Throws what `make_spec` would, as far as that is known without the data or a pretrained encoder.
void check_architecture(const ModelConfig& config);
/// Throws an InputError unless the model has experts that can be mixed.
void check_mixing(const ModelSpec& spec, int mixing);

ModelSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                    std::vector<Domain> domains);
/// A model's separate domain classifier, as a model of its own that can be trained.
ModelSpec classifier_spec(const ModelSpec& spec);

}  // namespace modex
