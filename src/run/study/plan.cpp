#include "run/study/plan.h"

#include <set>

#include "config/keys.h"
#include "config/load.h"
#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "models/nlu/architecture.h"
#include "run/study/rules.h"
#include "run/tasks.h"
#include "text/unicode.h"

namespace modex {
namespace {

using Overrides = std::vector<std::string>;

/// Each way to take one value from every axis that has any, with the last axis changing fastest.
std::vector<Assignments> combinations(const std::vector<Axis>& axes) {
  std::vector<Assignments> all(1);
  for (const Axis& axis : axes) {
    if (axis.empty()) continue;
    std::vector<Assignments> longer;
    for (const Assignments& start : all) {
      for (const Assignment& value : axis) longer.emplace_back(start).push_back(value);
    }
    all = std::move(longer);
  }
  return all;
}

std::string label_of(std::string label, const Assignments& values) {
  for (const Assignment& value : values) label += (label.empty() ? "" : ", ") + value.label;
  return label;
}

void append(Overrides& overrides, const Assignments& values) {
  for (const Assignment& value : values) overrides.push_back(value.text());
}

/// The named variants, each at every point of the grid.
std::vector<StudyVariant> expand_variants(const StudyFile& study) {
  std::vector<StudyVariant> named = study.variants;
  if (named.empty()) named.push_back({study.grid.empty() ? "base" : "", {}, study.path});
  std::vector<StudyVariant> all;
  for (const StudyVariant& variant : named) {
    for (const Assignments& point : combinations(study.grid_of(variant))) {
      StudyVariant& added = all.emplace_back(variant);
      added.name = label_of(variant.name, point);
      added.settings.insert(added.settings.end(), point.begin(), point.end());
    }
  }
  return all;
}

/// Readable where the labels allow. The hash keeps apart those that read the same.
std::string folder_of(const Chain& chain) {
  constexpr size_t kLongestWords = 60;
  const std::string labels = chain.variant + "\n" + chain.candidate + "\n";
  std::string words;
  for (const char c : ascii_lower(labels).substr(0, kLongestWords) + " ") {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      words += c;
    } else if (!words.empty() && words.back() != '-') {
      words += '-';
    }
  }
  return format_text("runs/{}{:.8}-seed{}-trial{}", words, sha256(labels), chain.seed, chain.trial);
}

/// Returns what `load` does, and names the variant and the candidate in its InputError.
template <typename Load>
auto naming_errors(const StudyVariant& variant, const Assignments& candidate, Load load) {
  try {
    return load();
  } catch (const InputError& error) {
    throw InputError("{}: in '{}': {}", variant.where, label_of(variant.name, candidate),
                     error.what());
  }
}

class ChainPlanner {
 public:
  ChainPlanner(const StudyFile& study, Overrides command_line, const fs::path& out)
      : study_(&study),
        command_line_(std::move(command_line)),
        classifiers_("train.classifiers=" + fs::absolute(out / "classifiers").string()) {}

  /// The task cannot vary, so any variant tells it.
  void find_task(const StudyVariant& variant) {
    const Assignments candidate = combinations(study_->tune_of(variant)).front();
    has_updates_ = naming_errors(variant, candidate, [&] {
      return task_spec(load_config(study_->base, overrides_of(variant, candidate, {})).task)
          .has_updates;
    });
  }
  bool has_updates() const { return has_updates_; }

  /// `repeat` is the seed and the trial, as far as the study lists them.
  Chain plan(const StudyVariant& variant, const Assignments& candidate,
             const Assignments& repeat) const {
    Chain chain{.variant = variant.name, .candidate = label_of("", candidate)};
    chain.cells = naming_errors(variant, candidate,
                                [&] { return cells_of(overrides_of(variant, candidate, repeat)); });
    chain.seed = chain.cells.front().config.seed;
    chain.trial = chain.cells.front().config.data.view.trial;
    chain.folder = folder_of(chain);
    for (Cell& cell : chain.cells)
      cell.run = chain.folder + (cell.timestep ? format_text("/t{}", *cell.timestep) : "/run");
    return chain;
  }

 private:
  Overrides overrides_of(const StudyVariant& variant, const Assignments& candidate,
                         const Assignments& repeat) const {
    Overrides overrides;
    for (const Assignments* part : {&study_->set, &variant.settings, &candidate, &repeat})
      append(overrides, *part);
    overrides.insert(overrides.end(), command_line_.begin(), command_line_.end());
    return overrides;
  }

  std::vector<Cell> cells_of(const Overrides& overrides) const {
    std::vector<Cell> cells;
    for (const Assignments& timestep : combinations({study_->timesteps})) {
      Cell cell;
      cell.overrides = overrides;
      if (!timestep.empty()) cell.timestep = std::stoi(timestep.front().value);
      if (cells.empty()) {
        if (has_updates_) cell.overrides.insert(cell.overrides.begin(), "report.layers=true");
        append(cell.overrides, timestep);
      } else {
        append(cell.changes, timestep);
        if (cells.front().config.model.architecture != Architecture::kDense)
          add_update_settings(cell.changes);
        cell.overrides.insert(cell.overrides.end(), cell.changes.begin(), cell.changes.end());
      }
      // It stays out of the record, so that the study's folder may move.
      Overrides all = cell.overrides;
      if (has_updates_) all.push_back(classifiers_);
      cell.config = load_config(study_->base, all);
      if (has_updates_ && cell.config.train.start_from.empty())
        check_architecture(cell.config.model);
      cells.push_back(std::move(cell));
    }
    return cells;
  }

  void add_update_settings(Overrides& changes) const {
    for (const Assignment& setting : study_->update) {
      changes.push_back(setting.text());
      for (const std::string& text : command_line_) {
        if (key_of(text) == setting.key) changes.back() = text;
      }
    }
  }

  const StudyFile* study_;
  Overrides command_line_;
  std::string classifiers_;
  bool has_updates_ = false;
};

}  // namespace

std::string Chain::describe() const {
  return format_text("{}\t{}{}", folder, variant, candidate.empty() ? "" : "\t" + candidate);
}

std::vector<Chain> plan_study(const StudyFile& study, const Overrides& overrides,
                              const fs::path& out) {
  check_study(study, overrides);
  const std::vector<StudyVariant> variants = expand_variants(study);
  ChainPlanner planner(study, overrides, out);
  planner.find_task(variants.front());
  check_timesteps(study, planner.has_updates());
  std::vector<Chain> chains;
  std::set<std::string> folders;
  for (const StudyVariant& variant : variants) {
    for (const Assignments& candidate : combinations(study.tune_of(variant))) {
      for (const Assignments& repeat : combinations({study.seeds, study.trials})) {
        chains.push_back(planner.plan(variant, candidate, repeat));
        if (!folders.insert(chains.back().folder).second)
          throw InputError("{}: two variants are named {}", variant.where, variant.name);
      }
    }
  }
  return chains;
}

std::vector<Chain> chains_of_task(const std::vector<Chain>& chains, int task, int tasks) {
  if (task < 0 || task >= tasks)
    throw InputError("--task is {}, but counts from 0 and must be below --tasks, {}", task, tasks);
  std::vector<Chain> taken;
  for (size_t i = task; i < chains.size(); i += tasks) taken.push_back(chains[i]);
  return taken;
}

Overrides update_overrides(const Cell& cell) {
  RunConfig config = cell.config;
  Overrides overrides;
  for (const ConfigKey& key : config_keys(config)) {
    if (!key.shapes_result && !key.get().empty()) overrides.push_back(key.name + "=" + key.get());
  }
  overrides.insert(overrides.end(), cell.changes.begin(), cell.changes.end());
  return overrides;
}

}  // namespace modex
