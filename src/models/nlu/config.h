#pragma once

#include <string>

namespace modex {

struct ModelConfig {
  /// The sizes of `encoder: scratch`.
  struct Scratch {
    int vocabulary = 4000;
    int layers = 4;
    int width = 128;
    int heads = 4;
    int inner_width = 512;
  };

  std::string architecture = "hybrid";
  /// A hub name, a folder, or "scratch".
  std::string encoder = "scratch";
  std::string router = "head";
  double dropout = 0.1;
  /// Out-of-domain examples per real one.
  double ood_ratio = 1;
  Scratch scratch;
};

}  // namespace modex
