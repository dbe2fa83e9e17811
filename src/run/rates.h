#pragma once

namespace modex {

/// What `plan` projects a step's time from. The defaults are round figures for a node of H100s.
struct Rates {
  /// A rank's useful arithmetic, in TFLOP/s.
  double tflops = 200;
  // In GB/s: a rank's memory, what it sends within its node, and what a node sends to others.
  double memory = 2000;
  double link = 150;
  double network = 25;
};

}  // namespace modex
