#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/draw/plot.h"
#include "train/reporter.h"

namespace modex::reporting {

/// Averages neighbours where there are more points than a plot can show.
std::vector<Plot::Point> thinned(std::span<const Plot::Point> all);
/// One figure by step, thinned, at half the page's width.
Plot step_plot(const std::string& title, std::span<const Plot::Point> steps);
Plot loss_plot(const std::vector<StepRecord>& steps);

}  // namespace modex::reporting
