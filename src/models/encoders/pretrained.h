#pragma once

#include <filesystem>
#include <map>

#include "models/encoders/shape.h"
#include "nn/units.h"

namespace modex {

/// Fills this rank's encoder and expert units from the safetensors files of a Hugging Face folder.
/// Every expert gets its layer's feed-forward network. A tensor that is missing, or that belongs to
/// neither the encoder nor a known task head, is an error.
void load_pretrained(const UnitRegistry& registry, const std::filesystem::path& folder,
                     const UnitSet& units = all_units);

/// The other way: the Hugging Face tensors that one of an encoder's is made of, by their names.
std::map<std::string, at::Tensor> as_pretrained(Family family, const std::string& name,
                                                const at::Tensor& tensor);

}  // namespace modex
