#pragma once

#include <string>
#include <vector>

#include "config/model.h"
#include "models/nlu/spec.h"

namespace modex {

/// Throws what `make_spec` would, as far as that is known without the data or a pretrained encoder.
void check_architecture(const ModelConfig& config);

NluSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                  std::vector<Domain> domains);
/// A model's separate domain classifier, as a model of its own that can be trained.
NluSpec classifier_spec(const NluSpec& spec);

}  // namespace modex
