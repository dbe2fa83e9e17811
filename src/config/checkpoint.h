#pragma once

namespace modex {

struct CheckpointConfig {
  // 0 for never.
  int every_steps = 0;
  double every_minutes = 10;
  /// How many of the newest stay, besides the best.
  int keep = 2;
  /// Whether training goes on while a copy of its state is written.
  bool background = true;
};

}  // namespace modex
