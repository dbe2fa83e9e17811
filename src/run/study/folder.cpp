#include "run/study/folder.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "checkpoint/run_files.h"
#include "config/load.h"
#include "core/files.h"
#include "core/io/file_lock.h"
#include "run/reports.h"
#include "run/run_folder.h"
#include "run/study/rules.h"
#include "run/tasks.h"

namespace modex {
namespace {

constexpr std::string_view kFormat = "modex-study";
constexpr int kVersion = 1;

/// One task at a time reads and writes the study's own files.
void in_turn(const fs::path& study, const std::function<void()>& action) {
  std::optional<FileLock> lock(std::in_place, study / ".lock");
  lock->acquire(std::numeric_limits<double>::infinity());
  try {
    action();
  } catch (...) {
    lock.reset();  // Left to the unwinding, it would stay locked until the process ends.
    throw;
  }
}

/// What shapes a cell's result besides its config.
class Origins {
 public:
  Settings of(const Cell& cell, const Cell* previous) {
    const DataConfig& data = cell.config.data;
    std::string& fingerprint =
        fingerprints_[{data.path, data.fetch, name_of(data.pairs.variant), data.signature_key}];
    if (fingerprint.empty()) fingerprint = task_spec(cell.config.task).fingerprint(data);
    Settings origin = {{"the data's fingerprint", fingerprint}};
    if (previous == nullptr) return origin;
    origin["the cell before"] = fs::path(previous->run).filename();
    // Naming a key turns an update's own default for it off, even if the value is the model's.
    for (const std::string& change : cell.changes) origin["the update's " + key_of(change)] = "set";
    return origin;
  }

 private:
  std::map<std::vector<std::string>, std::string> fingerprints_;
};

Json cells_to_json(const std::vector<Chain>& chains) {
  Origins origins;
  Json cells = Json::array();
  for (const Chain& chain : chains) {
    const Cell* previous = nullptr;
    for (const Cell& cell : chain.cells) {
      cells.push_back({{"run", cell.run},
                       {"variant", chain.variant},
                       {"candidate", chain.candidate},
                       {"seed", chain.seed},
                       {"trial", chain.trial},
                       {"timestep", cell.timestep ? Json(*cell.timestep) : Json()},
                       {"overrides", cell.overrides},
                       {"settings", result_settings(cell.config)},
                       {"origin", origins.of(cell, previous)}});
      previous = &cell;
    }
  }
  return cells;
}

using CellsByRun = std::map<std::string, const Json*>;

CellsByRun by_run(const Json& cells) {
  CellsByRun found;
  for (const Json& cell : cells) found[cell.at("run").get<std::string>()] = &cell;
  return found;
}

std::vector<std::string> cell_differences(const Json& before, const Json& now) {
  const auto facts = [](const Json& cell) {
    Settings all = cell.at("settings").get<Settings>();
    all.merge(cell.at("origin").get<Settings>());
    return all;
  };
  return changes_since(facts(before), facts(now));
}

}  // namespace

StudyFolder::StudyFolder(fs::path path, const std::vector<Chain>& chains) : path_(std::move(path)) {
  check_unused();
  cells_ = cells_to_json(chains);
  in_turn(path_, [&] {
    if (fs::exists(record_file()))
      read_json(record_file(), [&](const Json& recorded) { check_begun_cells(recorded); });
    write_json(record_file(), {{"format", kFormat}, {"version", kVersion}, {"cells", cells_}});
  });
}

// Other files may stay, such as a job's log.
void StudyFolder::check_unused() const {
  if (path_.empty()) throw InputError("--out is empty");
  if (fs::exists(path_) && !fs::is_directory(path_))
    throw InputError("--out {} is not a folder", path_.string());
  for (const char* name :
       {"runs", "run.json", "manifest.json", "report.html", "results.csv", "results.json"}) {
    // In this order, as another task may be starting: it writes study.json first.
    if (fs::exists(path_ / name) && !fs::exists(record_file()))
      throw InputError("{} has {} but is not a study; choose another --out", path_.string(), name);
  }
}

void StudyFolder::check_begun_cells(const Json& recorded) const {
  if (recorded.at("format").get<std::string>() != kFormat || recorded.at("version") != kVersion)
    throw InputError("{} is not a study of version {}", record_file().string(), kVersion);
  const CellsByRun planned = by_run(cells_);
  for (const auto& [run, before] : by_run(recorded.at("cells"))) {
    if (!fs::exists((path_ / run).parent_path())) continue;
    const auto now = planned.find(run);
    const std::string difference = now == planned.end()
                                       ? "the config no longer has this cell"
                                       : listing(cell_differences(*before, *now->second));
    if (difference.empty()) continue;
    throw InputError("{} holds a study with a different config: in {}, {}; choose another --out",
                     path_.string(), run, difference);
  }
}

bool StudyFolder::finished(const Cell& cell) const { return RunFiles(path_ / cell.run).finished(); }

Precision StudyFolder::settled_precision() const {
  for (const Json& cell : cells_) {
    const Json& settings = cell.at("settings");
    const bool has_no_choice =
        settings.at("task") == name_of(TaskKind::kNli) && settings.at("model.encoder") == "scratch";
    if (has_no_choice || settings.at("precision") != name_of(Precision::kAuto)) continue;
    const Precision precision = recorded_precision(path_ / cell.at("run").get<std::string>());
    if (precision != Precision::kAuto) return precision;
  }
  return Precision::kAuto;
}

void StudyFolder::begin(const Chain& chain) const {
  in_turn(path_, [&] {
    read_json(record_file(), [&](const Json& recorded) {
      const CellsByRun listed = by_run(recorded.at("cells"));
      const CellsByRun planned = by_run(cells_);
      const auto is_as_planned = [&](const Cell& cell) {
        return listed.contains(cell.run) &&
               cell_differences(*listed.at(cell.run), *planned.at(cell.run)).empty();
      };
      if (!std::ranges::all_of(chain.cells, is_as_planned))
        throw InputError("another job has changed the study in {}", path_.string());
    });
    fs::create_directories(path_ / chain.folder);
  });
}

void StudyFolder::release(const Chain& chain) const {
  std::error_code not_empty;
  fs::remove(path_ / chain.folder, not_empty);
}

// The last task to take its turn sees every other's results.
void StudyFolder::write_report() const {
  in_turn(path_, [&] { write_study_report(path_); });
}

}  // namespace modex
