#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include "core/stopwatch.h"
#include "run/commands.h"

namespace modex {

class RunFolder;
class Runtime;
struct DeviceContext;
struct TaskReport;

/// What the runs of one command share.
struct RunContext {
  MpiSession* session = nullptr;
  const Runtime* runtime = nullptr;
  /// The time budget runs on it.
  Stopwatch clock;
};

/// All that the commands know of a task. They look it up here, and never ask which they have.
struct TaskSpec {
  const TaskReport* report;
  /// Whether its data grows through timesteps, at each of which a study updates the model.
  bool has_updates;

  // Rank 0 calls these alone.
  void (*import)(const ImportArguments&, std::ostream&);
  void (*inspect)(const InspectArguments&, std::ostream&);
  /// Fetches and imports what a run needs.
  void (*prepare)(const RunConfig&, std::ostream&);
  std::string (*fingerprint)(const DataConfig&);
  void (*plan)(const RunConfig&, const PlanArguments&, std::ostream&);
  void (*predict)(const DeviceContext&, const PredictArguments&, std::istream&, std::ostream&);

  // All ranks call these together.
  /// Returns the exit status. The folder is null except on rank 0.
  int (*train)(const RunContext&, const RunConfig&, const std::filesystem::path&, RunFolder*);
  void (*eval)(const RunContext&, const EvalArguments&, std::ostream&);
  void (*bench)(const RunContext&, const RunConfig&, const BenchArguments&, std::ostream&);
};

const TaskSpec& task_spec(TaskKind task);

}  // namespace modex
