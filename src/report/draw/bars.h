#pragma once

#include <string>
#include <vector>

#include "report/draw/svg.h"
#include "report/missing.h"

namespace modex::reporting {

/// Horizontal bars that start at zero.
struct Bars {
  struct Part {
    double value = 0;
    size_t style = 0;
  };

  struct Bar {
    std::string name;
    /// Laid end to end.
    std::vector<Part> parts;
    /// Shown to the right.
    std::string text;
    double paper = kMissing;
  };

  std::string title;
  double width = kFullWidth;
  /// The scale reaches at least this far.
  double full_scale = 0;
  std::vector<LegendEntry> key;
  std::vector<Bar> bars;

  Drawing draw() const;
};

}  // namespace modex::reporting
