#pragma once

#include "report/study/cells.h"

namespace modex::reporting {

/// The figures that Kleiner, FitzGerald, Khan and Tur give in the text and tables of "Mixture of
/// Domain Experts for Language Understanding", for XLM-R base on SLURP. None is read off a plot.
struct PaperFigures {
  double exact_match = kMissing;
  double memory_ratio = kMissing;
  double shared_share = kMissing;
  /// Exact match in the one trial that compares Hybrid with and without the out-of-domain label.
  double label_trial = kMissing;
};

/// All missing unless the paper has a model of this architecture, router and use of the label.
PaperFigures paper_figures(const Design& design, const Timestep& timestep);

/// About what prototypes reach on Dense, from half way through the encoder.
inline constexpr double kPaperPrototypeAccuracy = 0.85;

}  // namespace modex::reporting
