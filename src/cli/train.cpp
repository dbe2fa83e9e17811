#include <iostream>

#include "cli/commands.h"
#include "cli/config.h"
#include "cli/run_folder.h"
#include "cli/runtime.h"
#include "core/json.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "report/metrics_log.h"
#include "report/progress_table.h"
#include "report/scores_format.h"
#include "train/loop.h"
#include "train/nlu_task.h"

namespace modex {
namespace {

void announce(const NluTask& task, const Runtime& runtime) {
  const ModelSpec& spec = task.model().spec();
  const PerSplit<int64_t>& rows = task.data().rows;

  note(std::format("data:   {} train, {} dev and {} test utterances in {} domains",
                   rows[Split::kTrain], rows[Split::kDev], rows[Split::kTest],
                   spec.domains.size()));
  note(std::format("model:  {} on {}, {:.1f}M parameters, experts in {} of {} layers",
                   spec.architecture, spec.encoder_name,
                   static_cast<double>(task.registry().parameter_count()) / 1e6,
                   spec.encoder.layers - spec.shared_layers, spec.encoder.layers));
  note("layout: " + runtime.describe());
  if (rows[Split::kDev] == 0)
    note("warning: there is no dev split, so the last epoch's model is kept");
}

Outcome train_and_report(NluTask& task, const TrainConfig& config, const RunFolder* folder) {
  if (folder == nullptr) return run_training(task, config, {});
  MetricsLog log(folder->metrics_file());
  ProgressTable table(config.epochs * task.steps_per_epoch());
  return run_training(task, config, std::array<Reporter*, 2>{&log, &table});
}

Json summary_of(const NluTask& task, const Outcome& outcome, const std::optional<Scores>& test,
                double seconds) {
  Json summary = {{"steps", outcome.steps},
                  {"epochs", outcome.steps / task.steps_per_epoch()},
                  {"best_epoch", outcome.best_epoch},
                  {"parameters", task.registry().parameter_count()},
                  {"ranks", task.layout().world().size()},
                  {"seconds", seconds}};
  if (outcome.best_dev) summary["dev"] = scores_to_json(*outcome.best_dev);
  if (test) summary["test"] = scores_to_json(*test);
  return summary;
}

void print_scores(const RunFolder& folder) {
  read_json(folder.summary_file(), [](const Json& summary) {
    for (const char* split : {"dev", "test"}) {
      if (summary.contains(split))
        std::cout << scores_to_text(split, scores_from_json(summary[split]));
    }
  });
}

}  // namespace

void run_train(MpiSession& session, const TrainArguments& arguments) {
  const Stopwatch watch;
  Channel& channel = session.world().channel();
  const RunConfig config = share_config(channel, arguments.config, arguments.overrides);
  const auto folder =
      channel.is_root() ? std::make_unique<RunFolder>(arguments.out, config) : nullptr;
  const Runtime runtime(session, config);
  const std::filesystem::path model = RunFolder::model_in(arguments.out);
  NluTask task(config, runtime.site(), model);

  // Only once every rank is ready, so that a mistake in the inputs leaves no run behind.
  channel.barrier("the ranks to load the model");
  if (!channel.from_root("the run folder",
                         [&] { return folder->claim(task.data().fingerprint); })) {
    if (!folder) return;
    note(std::format("{} has finished already", arguments.out));
    print_scores(*folder);
    return;
  }
  session.set_timeout(config.parallel.timeout_seconds);
  if (folder) announce(task, runtime);

  const Outcome outcome = train_and_report(task, config.train, folder.get());
  if (outcome.reason == Outcome::Reason::kStepLimit) {
    const std::string saved =
        outcome.best_epoch > 0 ? std::format("epoch {}", outcome.best_epoch) : "that step";
    if (folder)
      note(std::format("stopped after step {}; the model of {} is in {}", outcome.steps, saved,
                       model.string()));
    return;
  }
  const std::optional<Scores> test = task.test_saved_model();
  if (!folder) return;
  if (outcome.reason == Outcome::Reason::kNoGain) {
    note(std::format("stopped early: no gain on dev in {} epochs", config.train.patience));
  }
  note(std::format("the model of epoch {} is in {}", outcome.best_epoch, model.string()));
  write_json(folder->summary_file(), summary_of(task, outcome, test, watch.seconds()));
  print_scores(*folder);
}

}  // namespace modex
