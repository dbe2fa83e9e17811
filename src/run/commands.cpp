#include "run/commands.h"

#include "checkpoint/identity.h"
#include "checkpoint/manifest.h"
#include "config/load.h"
#include "core/files.h"
#include "core/io/file_lock.h"
#include "core/log.h"
#include "data/nli/import.h"
#include "run/runtime.h"
#include "run/stages.h"

namespace modex {

namespace {

const TaskSpec& task_of_model(const fs::path& model) {
  return task_spec(Manifest::read(model).task());
}

const TaskSpec& task_of_data(bool pairs) {
  return task_spec(pairs ? TaskKind::kNli : TaskKind::kNlu);
}

}  // namespace

int run_train(MpiSession& session, const TrainArguments& arguments, std::ostream& out) {
  const Stopwatch clock;
  Channel& channel = session.world().channel();
  const RunConfig config =
      share_config(channel, [&] { return load_config(arguments.config, arguments.overrides); });
  const auto folder = open_run_folder(channel, arguments.out, config);
  const Runtime runtime(session, with_recorded_precision(channel, config, arguments.out));
  const int status = task_spec(config.task)
                         .train({&session, &runtime, clock}, config, arguments.out, folder.get());
  print_scores(folder.get(), config.task, out);
  return status;
}

void run_eval(MpiSession& session, const EvalArguments& arguments, std::ostream& out) {
  split_argument(arguments.split);  // Before anything is read.
  check_same_model(session.world().channel(), arguments.model);
  const Runtime runtime(session, {.device = device_for_model(arguments.device, arguments.model),
                                  .precision = Precision::kFp32,
                                  .parallel = {.communicator = arguments.communicator}});
  task_of_model(arguments.model).eval({&session, &runtime}, arguments, out);
}

void run_predict(const PredictArguments& arguments, std::istream& in, std::ostream& out) {
  start_local_threads();
  const auto alone = make_local_communicator();
  const DeviceContext context{alone.get(),
                              local_device(device_for_model(arguments.device, arguments.model))};
  const auto predict = task_of_model(arguments.model).predict;
  note(format_text("layout: {} on one rank, with no communicator", context.device.str()));
  predict(context, arguments, in, out);
}

void run_bench(MpiSession& session, const BenchArguments& arguments, std::ostream& out) {
  Channel& channel = session.world().channel();
  const RunConfig config =
      share_config(channel, [&] { return load_config(arguments.config, arguments.overrides); });
  const Runtime runtime(session, config);
  if (channel.is_root()) note("layout: " + runtime.describe());
  if (!config.train.start_from.empty()) check_same_model(channel, config.train.start_from);
  task_spec(config.task).bench({&session, &runtime}, config, arguments, out);
}

void run_plan(const PlanArguments& arguments, std::ostream& out) {
  const RunConfig config = load_config(arguments.config, arguments.overrides);
  task_spec(config.task).plan(config, arguments, out);
}

void run_prepare(const PrepareArguments& arguments, std::ostream& out) {
  const RunConfig config = load_config(arguments.config, arguments.overrides);
  // Each file appears whole or not at all. The lock saves tasks that race from all fetching it.
  FileLock turn(cache_folder() / "prepare.lock");
  if (!turn.acquire(0)) {
    note("waiting for another `modex prepare`");
    turn.acquire(std::numeric_limits<double>::infinity());
  }
  task_spec(config.task).prepare(config, out);
}

void run_data_import(const ImportArguments& arguments, std::ostream& out) {
  const auto is_pairs = [&](const std::string& source) {
    return holds_pairs(source, arguments.source);
  };
  task_of_data(!arguments.signature_key.empty() || std::ranges::any_of(arguments.sources, is_pairs))
      .import(arguments, out);
}

void run_data_inspect(const InspectArguments& arguments, std::ostream& out) {
  task_of_data(holds_pairs(arguments.path, arguments.source)).inspect(arguments, out);
}

}  // namespace modex
