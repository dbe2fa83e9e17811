#include "run/nlu/job.h"

#include "checkpoint/identity.h"
#include "config/load.h"
#include "core/format.h"
#include "core/log.h"
#include "run/nlu/assessment.h"
#include "run/nlu/classifier.h"
#include "run/nlu/commands.h"
#include "run/stages.h"

namespace modex {
namespace {

void announce(const NluTask& task, const NluCorpus& corpus, const Runtime& runtime) {
  const NluSpec& spec = task.model().spec();
  const PerSplit<int64_t>& rows = corpus.summary.rows;

  note(format_text("data:   {} train, {} dev and {} test utterances in {} domains",
                   rows[Split::kTrain], rows[Split::kDev], rows[Split::kTest],
                   spec.domains.size()));
  note(format_text("model:  {} on {}, {:.1f}M parameters, experts in {} of {} layers",
                   spec.architecture, spec.encoder_name,
                   static_cast<double>(task.registry().parameter_count()) / 1e6,
                   spec.expert_layers(), spec.shared_layers + spec.expert_layers()));
  if (spec.heads_per_domain && !spec.is_classifier()) note("router: " + name_of(spec.router));
  if (!spec.gates.empty()) note("gates:  " + spec.describe_gates());
  note(format_text("layout: {}; replicas {}, readers {}", runtime.describe(),
                   task.layout().placement().replicas(), corpus.service.readers()));
  if (const std::vector<std::string> copied = copied_experts(spec, task.layout().placement());
      !copied.empty()) {
    note("copies: " + listing(copied, 20));
  }
  if (spec.domains.size() == 1 && spec.domains[0].intents.size() == 1) {
    note(format_text("warning: the data has only one intent, so every text will be '{}'",
                     spec.domains[0].intents[0]));
  }
  if (rows[Split::kDev] == 0)
    note("warning: there is no dev split, so the last epoch's model is kept");
}

DataIdentity identity_of(const NluCorpus& corpus) {
  Settings facts = split_facts(corpus.summary.rows);
  for (const Domain& domain : corpus.statistics.domains) {
    facts[format_text("domain '{}'", domain.name)] =
        format_text("{} training rows ({:.8})", domain.utterances, domain.fingerprint);
  }
  return {corpus.summary.fingerprint, facts};
}

}  // namespace

NluJob major_job(const RunConfig& config, const std::filesystem::path& out, NluCorpus& corpus) {
  const auto plan = [&corpus, settings = settings_to_keep(config)](const RunConfig& started) {
    NluInitialization initialization = find_initialization(started, corpus, Weights::kNeeded);
    initialization.model.settings = settings;
    return initialization;
  };
  return {{config, out}, &corpus, plan};
}

int run_job(const RunContext& run, NluJob job, RunFolder* folder) {
  RunConfig& config = job.config;
  NluCorpus& corpus = *job.corpus;
  const DeviceContext& context = run.runtime->context();
  if (has_finished(run, job.out, identity_of(corpus), folder)) return 0;
  settle_schedule(run, config.train, job.rows.value_or(corpus.summary.rows[Split::kTrain]), folder);
  const auto start_afresh = [&](const Repair& repair) {
    repair(NluTask(config, corpus, context, job.plan(config)));
  };
  const bool has_source = config.model.encoder != "scratch" || !config.train.start_from.empty();
  find_start(run, config, job.out, folder,
             has_source ? std::function<void(const Repair&)>(start_afresh) : nullptr);
  const NluInitialization initialization = job.plan(config);
  if (folder != nullptr && !config.train.resuming) check_encoder_reads(initialization, corpus);
  if (!initialization.pretrained.empty() && !config.train.resuming)
    check_same_encoder(run.session->world().channel(), initialization.pretrained);
  NluTask task(config, corpus, context, initialization);
  check_room_to_save(run, config.checkpoint, task.model().has_room_for_snapshots());
  claim_run(run, job, identity_of(corpus), folder);
  if (task.needs_classifier()) {
    if (const int status = provide_classifier(run, job, initialization.pretrained, task);
        status != 0)
      return status;
  }
  if (folder != nullptr) announce(task, corpus, *run.runtime);
  const auto on_stop = [&](const Progress& progress) {
    if (progress.best_epoch == 0 && task.fits_router_each_epoch())
      note("warning: this router is fitted after each epoch, so the model cannot route yet");
  };
  const auto score = [&](const Progress& progress) {
    return assess(task, corpus, config, progress, CheckpointManager(job.out));
  };
  return train_to_end(run, job, folder, task, score, on_stop);
}

int nlu_train(const RunContext& run, const RunConfig& config, const std::filesystem::path& out,
              RunFolder* folder) {
  NluCorpus corpus(config.data, run.runtime->context().world->channel());
  return run_job(run, major_job(config, out, corpus), folder);
}

}  // namespace modex
