#include "run/study/study.h"

#include <memory>
#include <ostream>
#include <set>

#include "checkpoint/run_files.h"
#include "core/format.h"
#include "core/log.h"
#include "core/signals.h"
#include "core/stopwatch.h"
#include "parallel/mpi/session.h"
#include "run/commands.h"
#include "run/study/queue.h"
#include "train/diverged.h"

namespace modex {
namespace {

void prepare_sources(const StudyFile& study, const std::vector<Chain>& chains, std::ostream& out) {
  std::set<std::vector<std::string>> prepared;
  for (const Chain& chain : chains) {
    for (const Cell& cell : chain.cells) {
      const RunConfig& config = cell.config;
      const std::vector<std::string> sources = {
          config.data.path,        config.data.fetch,      config.model.encoder,
          config.train.start_from, config.data.embeddings, name_of(config.data.pairs.variant)};
      if (prepared.insert(sources).second) run_prepare({study.base, cell.overrides}, out);
    }
  }
}

void list_or_prepare(const StudyArguments& arguments, std::ostream& out) {
  const StudyFile study = read_study_file(arguments.config);
  const std::vector<Chain> chains = chains_of_task(
      plan_study(study, arguments.overrides, arguments.out), arguments.task, arguments.tasks);
  if (arguments.prepare) prepare_sources(study, chains, out);
  if (!arguments.list) return;
  for (const Chain& chain : chains) out << chain.describe() << '\n';
}

/// What only rank 0 knows of a running study.
struct Director {
  Director(const StudyArguments& arguments, const std::vector<Chain>& all, std::vector<Chain> own)
      : folder(arguments.out, all),
        queue(folder, std::move(own)),
        budget_minutes(all.front().cells.front().config.train.stop_after_minutes) {}

  StudyFolder folder;
  StudyQueue queue;
  double budget_minutes;
};

std::unique_ptr<Director> open_study(const StudyArguments& arguments) {
  const std::vector<Chain> all =
      plan_study(read_study_file(arguments.config), arguments.overrides, arguments.out);
  return std::make_unique<Director>(arguments, all,
                                    chains_of_task(all, arguments.task, arguments.tasks));
}

/// Adds the cell to `diverged` if it does, which a search over learning rates must outlive.
int run_cell(MpiSession& session, const CellJob& job, std::vector<std::string>& diverged,
             std::ostream& out) {
  int status = 0;
  try {
    status =
        job.model.empty()
            ? run_train(session, {job.config, job.out, job.overrides}, out)
            : run_update(session, {.model = job.model, .out = job.out, .overrides = job.overrides},
                         out);
  } catch (const Diverged& error) {
    if (session.world().channel().is_root()) note(format_text("warning: {}", error.what()));
    diverged.push_back(job.out);
  }
  out.flush();
  // A cell's own deadline is for its steps, not for the next one's downloads or the report.
  session.set_timeout(ParallelConfig{}.timeout_seconds);
  return status;
}

}  // namespace

int run_study(MpiSession& session, const StudyArguments& arguments, std::ostream& out) {
  const Stopwatch command;
  Channel& channel = session.world().channel();
  if (arguments.list || arguments.prepare) {
    if (channel.is_root()) list_or_prepare(arguments, out);
    return 0;
  }

  const auto director = channel.is_root() ? open_study(arguments) : nullptr;
  const double budget = channel.from_root("the study", [&] { return director->budget_minutes; });
  std::vector<std::string> diverged;
  for (;;) {
    CellJob job = channel.from_root("the next cell", [&] { return director->queue.next(); });
    if (job.out.empty()) break;
    const double minutes_left =
        channel.from_root("the time", [&] { return budget - command.seconds() / 60; });
    int64_t stopping = stop_signalled() || (budget > 0 && minutes_left <= 0) ? 1 : 0;
    channel.sum({&stopping, 1}, "the ranks to agree on the next cell");
    if (budget > 0)
      job.overrides.push_back(format_text("train.stop_after_minutes={}", minutes_left));
    if (const int status = stopping > 0 ? kStoppedStatus : run_cell(session, job, diverged, out);
        status != 0) {
      if (director) note("the study has stopped; the same command resumes it");
      return status;
    }
  }
  if (!director) return 0;
  director->folder.write_report();
  note(format_text("the report is in {}", RunFiles(director->folder.path()).report().string()));
  if (!diverged.empty()) throw Error("training diverged in {}", listing(diverged));
  return 0;
}

}  // namespace modex
