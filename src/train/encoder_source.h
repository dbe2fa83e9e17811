#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/model.h"
#include "models/encoders/shape.h"
#include "text/tokenizer.h"

namespace modex {

/// What `model.encoder` stands for.
struct EncoderSource {
  EncoderShape shape;
  TokenizerSpec tokenizer;
  /// Where the pretrained weights are. Empty for a scratch encoder.
  std::string folder;
  /// The hub's commit, if they came from there.
  std::string revision;

  static auto fields(auto& self) {
    return std::tie(self.shape, self.tokenizer, self.folder, self.revision);
  }
};

enum class Weights : uint8_t { kNeeded, kNotNeeded };

/// A pretrained encoder from a folder, or from the hub by way of its cache. There, `commit` is the
/// one to take, if it is given.
EncoderSource find_pretrained(const std::string& name, Weights weights = Weights::kNeeded,
                              const std::string& commit = "");

/// One to be trained from scratch, with a vocabulary that is learned from `texts`.
EncoderSource make_scratch(const ModelConfig::Scratch& sizes,
                           const std::vector<std::string>& texts);

/// Throws an InputError if many words of `texts`, which are `what`, are unknown to the tokenizer.
void check_readable(const Tokenizer& tokenizer, const EncoderShape& shape, const std::string& name,
                    std::span<const std::string_view> texts, const std::string& what);

}  // namespace modex
