#pragma once

#include <string>

#include "config/model.h"
#include "data/service/service.h"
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

/// Rank 0 finds the encoder or learns a scratch one's vocabulary, and all ranks get the result.
EncoderSource find_encoder(const ModelConfig& config, NluService& service, Weights weights);

}  // namespace modex
