#include "report/study/paper.h"

#include <array>
#include <string_view>

namespace modex::reporting {

namespace {

using ByTimestep = std::array<double, 5>;

constexpr double kNo = kMissing;
constexpr ByTimestep kNone = {kNo, kNo, kNo, kNo, kNo};

struct PaperModel {
  std::string_view architecture;
  std::string_view router;
  bool out_of_domain_label;
  double memory_ratio;
  double shared_share = kNo;
  ByTimestep exact_match = kNone;
  ByTimestep label_trial = kNone;
};

// Hybrid at t=0 is its figure at t=4 and the 0.6 points that it is said to lose on the way.
// NOLINTBEGIN(modernize-use-std-numbers): 0.693 is a score, not ln 2.
constexpr std::array<PaperModel, 8> kModels = {{
    {"dense", "none", false, 1, kNo, {0.720, kNo, kNo, kNo, kNo}},
    {"sue", "classifier", true, 2},
    {"hybrid",
     "classifier",
     true,
     8,
     0.66,
     {0.699, kNo, kNo, kNo, 0.693},
     {0.718, 0.720, 0.717, 0.722, 0.714}},
    {"hybrid", "classifier", false, kNo, kNo, kNone, {0.703, 0.712, 0.710, 0.708, 0.706}},
    {"hybrid", "prototype", true, 7},
    {"prototype", "prototype", true, 7},
    {"moe", "classifier", true, 14, 0.33, {kNo, kNo, kNo, kNo, 0.691}},
    {"individual", "classifier", false, 19, kNo, {0.685, kNo, kNo, kNo, kNo}},
}};
// NOLINTEND(modernize-use-std-numbers)

double at(const ByTimestep& figures, const Timestep& timestep) {
  return timestep && *timestep >= 0 && *timestep < std::ssize(figures) ? figures[*timestep] : kNo;
}

}  // namespace

PaperFigures paper_figures(const Design& design, const Timestep& timestep) {
  for (const PaperModel& model : kModels) {
    if (model.architecture == design.architecture && model.router == design.router &&
        model.out_of_domain_label == design.out_of_domain_label) {
      return {at(model.exact_match, timestep), model.memory_ratio, model.shared_share,
              at(model.label_trial, timestep)};
    }
  }
  return {};
}

}  // namespace modex::reporting
