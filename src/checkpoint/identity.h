#pragma once

#include <filesystem>

#include "parallel/channel.h"

// Each rank reads a model for itself. These throw an InputError unless all would read the same
// one. All ranks call them together.
namespace modex {

/// Of a model or a checkpoint.
void check_same_model(Channel& channel, const std::filesystem::path& folder);
/// Of a pretrained encoder.
void check_same_encoder(Channel& channel, const std::filesystem::path& folder);

}  // namespace modex
