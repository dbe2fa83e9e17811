#pragma once

#include <cstdint>
#include <filesystem>

namespace modex {

/// A post-norm transformer encoder of the BERT or XLM-R family.
struct EncoderShape {
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t inner_width = 0;
  int64_t positions = 0;
  /// XLM-R numbers its positions from 2.
  int64_t first_position = 0;
  double norm_epsilon = 1e-5;

  /// The most pieces in a sequence, with the two that frame it.
  int64_t longest_sequence() const { return positions - first_position; }
  bool is_valid() const;
  bool operator==(const EncoderShape&) const = default;
};

/// Reads the config.json of a Hugging Face folder, refusing a model that would compute otherwise.
EncoderShape read_encoder_shape(const std::filesystem::path& folder);

}  // namespace modex
