#include "report/study/cells.h"

#include <algorithm>

#include "checkpoint/run_files.h"
#include "core/files.h"
#include "core/json.h"

namespace modex::reporting {

namespace {

constexpr int64_t kVersion = 1;

bool stays_inside(const fs::path& run) {
  return !run.empty() && run.is_relative() && std::ranges::count(run, fs::path("..")) == 0;
}

std::vector<ReportedCell> cells_from(const Json& json, const fs::path& file) {
  if (!json.is_object() || json.value("format", "") != "modex-study")
    throw InputError("{} does not describe a modex study", file.string());
  if (const int64_t version = json.at("version"); version > kVersion) {
    throw InputError("{} is of version {}, and this modex reads up to version {}", file.string(),
                     version, kVersion);
  }
  std::vector<ReportedCell> cells;
  for (const Json& given : json.at("cells")) {
    ReportedCell cell{.run = given.at("run"),
                      .variant = given.at("variant"),
                      .candidate = given.value("candidate", ""),
                      .seed = given.at("seed"),
                      .trial = given.at("trial"),
                      .overrides = given.value("overrides", Json::array())};
    if (const Json timestep = given.value("timestep", Json()); !timestep.is_null())
      cell.timestep = timestep.get<int64_t>();
    if (const auto settings = given.find("settings"); settings != given.end()) {
      cell.task = settings->value("task", TaskKind::kNlu);
      cell.data_variant = settings->value("data.variant", "");
    }
    if (!stays_inside(cell.run))
      throw InputError("{}: the run '{}' is not inside the study", file.string(), cell.run);
    cells.push_back(std::move(cell));
  }
  return cells;
}

}  // namespace

std::vector<ReportedCell> read_reported_cells(const fs::path& study) {
  const fs::path file = study / "study.json";
  auto cells = read_json(file, [&](const Json& json) { return cells_from(json, file); });
  for (ReportedCell& cell : cells) {
    cell.results = read_run_results(study / cell.run);
    cell.has_page = fs::exists(RunFiles(study / cell.run).report());
  }
  return cells;
}

std::vector<CellGroup> group_by(const CellGroup& cells, std::string ReportedCell::* label) {
  std::vector<CellGroup> groups;
  for (const ReportedCell* cell : cells) {
    auto group = std::ranges::find_if(
        groups, [&](const CellGroup& one) { return one.front()->*label == cell->*label; });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(cell);
  }
  return groups;
}

const ReportedCell* finished_twin(const CellGroup& cells, const ReportedCell& cell) {
  for (const ReportedCell* other : cells) {
    if (other->results.finished && other->same_place(cell)) return other;
  }
  return nullptr;
}

}  // namespace modex::reporting
