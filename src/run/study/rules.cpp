#include "run/study/rules.h"

#include <algorithm>
#include <map>

#include "config/keys.h"
#include "core/error.h"

namespace modex {
namespace {

constexpr size_t kMostCells = 5000;

[[noreturn]] void refuse(const Assignment& at, std::string_view problem) {
  throw InputError("{}: {} {}", at.where, at.key, problem);
}

void check_in_grid(const Assignment& point, const std::vector<Axis>& grid) {
  const auto axis =
      std::ranges::find(grid, point.key, [](const Axis& one) { return one.front().key; });
  if (axis == grid.end()) refuse(point, "is under `only`, but is not a key of the grid");
  if (std::ranges::count(*axis, point.value, &Assignment::value) == 0)
    refuse(point, format_text("is {} under `only`, but never in the grid", point.value));
}

/// It stops counting above the limit, so that it cannot overflow.
size_t count_cells(const StudyFile& study, const StudyVariant& variant) {
  size_t cells = 1;
  const auto multiply = [&](const Axis& axis) {
    cells = std::min(cells * std::max<size_t>(axis.size(), 1), kMostCells + 1);
  };
  for (const Axis& axis : study.grid_of(variant)) multiply(axis);
  for (const Axis& axis : study.tune_of(variant)) multiply(axis);
  for (const Axis* axis : {&study.seeds, &study.trials, &study.timesteps}) multiply(*axis);
  return cells;
}

void check_size(const StudyFile& study) {
  size_t cells = study.variants.empty() ? count_cells(study, {}) : 0;
  for (size_t i = 0; i < study.variants.size() && cells <= kMostCells; ++i)
    cells += count_cells(study, study.variants[i]);
  if (cells > kMostCells) {
    throw InputError("{}: the study has more than {} cells; split it into several",
                     study.path.string(), kMostCells);
  }
}

void check_not_reserved(const Assignment& setting) {
  if (setting.key == "train.classifiers") refuse(setting, "is set by the study itself");
}

void check_may_vary(const Assignment& setting) {
  check_not_reserved(setting);
  if (setting.key == "seed" || setting.key == "data.trial" || setting.key == "data.timestep")
    refuse(setting, "can vary only through seeds, trials or timesteps");
  if (setting.key == "train.stop_after_minutes")
    refuse(setting, "is for the whole study, so it belongs under `set`");
  if (setting.key == "task")
    refuse(setting, "cannot vary, as a study reports on one task; write a study for each");
}

void check_may_tune(const Assignment& setting) {
  if (setting.key == "data.variant")
    refuse(setting, "cannot be tuned, as it changes what is measured; list it under `grid`");
}

void check_may_update(const Assignment& setting) {
  check_may_vary(setting);
  const std::string& key = setting.key;
  const bool shapes_model = key.starts_with("model.") && key != "model.dropout" &&
                            key != "model.mixing" && key != "model.fallback";
  if (shapes_model || key == "train.start_from") refuse(setting, "cannot change in an update");
}

}  // namespace

std::string key_of(const std::string& assignment) {
  const std::string key = assignment.substr(0, assignment.find('='));
  return key == kExpertsSection ? key + ".default" : key;
}

void check_study(const StudyFile& study, const std::vector<std::string>& overrides) {
  for (const StudyVariant& variant : study.variants) {
    for (const Axis& kept : variant.only) {
      for (const Assignment& point : kept) check_in_grid(point, study.grid);
    }
  }
  check_size(study);
  for (const Axis& axis : study.tune) check_may_tune(axis.front());
  for (const Assignment& setting : study.update) check_may_update(setting);

  std::map<std::string, std::string> varied_at;
  const auto check_not_varied = [&](const Assignment& setting) {
    check_not_reserved(setting);
    if (const auto found = varied_at.find(setting.key); found != varied_at.end())
      refuse(setting, "is also varied at " + found->second);
  };
  for (const Axis* axis : {&study.seeds, &study.trials, &study.timesteps}) {
    if (!axis->empty()) varied_at[axis->front().key] = axis->front().where;
  }
  for (const auto* axes : {&study.grid, &study.tune}) {
    for (const Axis& axis : *axes) {
      check_may_vary(axis.front());
      check_not_varied(axis.front());
      varied_at[axis.front().key] = axis.front().where;
    }
  }
  for (const Assignment& setting : study.set) check_not_varied(setting);

  // A variant may override `set`, and share keys with other variants.
  std::map<std::string, std::string> in_variants;
  for (const StudyVariant& variant : study.variants) {
    Assignments settings = variant.settings;
    for (const Axis& axis : variant.tune) {
      check_may_tune(axis.front());
      settings.push_back(axis.front());
    }
    for (const Assignment& setting : settings) {
      check_may_vary(setting);
      check_not_varied(setting);
      in_variants.emplace(setting.key, setting.where);
    }
  }
  varied_at.merge(in_variants);
  for (const std::string& text : overrides)
    check_not_varied({.key = key_of(text), .where = "the command line"});
}

void check_timesteps(const StudyFile& study, bool has_updates) {
  for (const Assignments* part : {&study.timesteps, &study.trials, &study.update}) {
    if (!has_updates && !part->empty())
      throw InputError("{}: task nli has no timesteps, trials or update", part->front().where);
  }
  int previous = -1;
  for (const Assignment& timestep : study.timesteps) {
    if (timestep.value == "all" || std::stoi(timestep.value) <= previous)
      throw InputError("{}: timesteps must be numbers in rising order", timestep.where);
    previous = std::stoi(timestep.value);
  }
  if (study.timesteps.empty() && !study.trials.empty()) {
    throw InputError("{}: trials differ only in what their timesteps hold out, so add timesteps",
                     study.trials.front().where);
  }
  if (study.timesteps.size() < 2 && !study.update.empty()) {
    throw InputError("{}: nothing is updated without two or more timesteps",
                     study.update.front().where);
  }
}

}  // namespace modex
