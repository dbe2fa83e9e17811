#include <ostream>
#include <utility>

#include "checkpoint/identity.h"
#include "checkpoint/manifest.h"
#include "config/keys.h"
#include "config/load.h"
#include "config/schedule.h"
#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"
#include "core/log.h"
#include "data/nlu/known_domains.h"
#include "run/commands.h"
#include "run/nlu/job.h"
#include "run/nlu/split_check.h"
#include "run/release/added_rows.h"
#include "run/release/entity_update.h"

namespace modex {
namespace {

Settings inherited_settings(const NluDescription& base) {
  Settings settings = base.settings;
  const NluSpec& spec = base.spec;
  settings["model.architecture"] = name_of(spec.architecture);
  settings["model.encoder"] = spec.encoder_name;
  if (spec.heads_per_domain) settings["model.router"] = name_of(spec.router);
  if (spec.expert_rank > 0) settings["model.rank"] = std::to_string(spec.expert_rank);
  if (!spec.frozen_embeddings) {
    settings["model.scratch.layers"] = std::to_string(spec.encoder.layers);
    settings["model.scratch.width"] = std::to_string(spec.encoder.width);
    settings["model.scratch.heads"] = std::to_string(spec.encoder.heads);
    settings["model.scratch.inner_width"] = std::to_string(spec.encoder.inner_width);
  }
  return settings;
}

Settings structure_of(const RunConfig& config) {
  Settings settings = result_settings(config);
  std::erase_if(settings, [](const auto& setting) {
    return std::ranges::none_of(
        std::array{"model.architecture", "model.router", "model.scratch.", "model.expert",
                   "model.top_k", "model.slot_penalty", "model.rank", "train.start_from"},
        [&](const char* start) { return setting.first.starts_with(start); });
  });
  // A pretrained one may have moved.
  settings["model.encoder"] = config.model.encoder == "scratch" ? "scratch" : "pretrained";
  return settings;
}

RunConfig load_update_config(const Settings& inherited, const UpdateArguments& arguments) {
  std::vector<std::string> overrides = arguments.overrides;
  if (!arguments.data.empty()) overrides.push_back("data.path=" + arguments.data);
  const RunConfig before = config_from(inherited, {});
  RunConfig config = config_from(inherited, overrides);
  const std::vector<std::string> changes =
      differences_between(structure_of(before), structure_of(config));
  if (!changes.empty())
    throw InputError("an update cannot change the model's structure: {}", listing(changes));
  if (before.model.ood_ratio == 0 && config.model.ood_ratio > 0)
    throw InputError("an update cannot add the out-of-domain label; model.ood_ratio must stay 0");
  return config;
}

void check_out(const fs::path& model, const fs::path& out) {
  const fs::path within = fs::weakly_canonical(fs::absolute(out)).lexically_relative(model);
  if (!out.empty() && *within.begin() != "..")
    throw InputError("--out {} is inside the model, which an update leaves as it is", out.string());
}

/// What suits a few domains on frozen layers, in the keys that the user has not set.
RunConfig for_minor_update(RunConfig config, const std::vector<std::string>& overrides,
                           int64_t rows) {
  const auto is_given = [&](const std::string& key) {
    return std::ranges::any_of(
        overrides, [&](const std::string& text) { return text.starts_with(key + "="); });
  };
  // An altered utterance would have to pass the shared layers again.
  if (!is_given("train.slot_swaps")) config.train.slot_swaps = 0;
  if (!is_given("train.piece_masking")) config.train.piece_masking = 0;
  TrainConfig& train = config.train;
  if (!is_given("train.batch_size")) train.batch_size = update_batch_size(train, rows);
  // The epochs that were given for all domains may be only a few steps for one.
  if (!is_given("train.epochs") && train.epochs != TrainConfig::kAuto) {
    const int inherited = std::exchange(train.epochs, TrainConfig::kAuto);
    if (!is_given("train.min_epochs")) train.min_epochs = inherited;
  }
  return config;
}

/// A classifier serves all domains, so what suits one team's rows must not shape it.
RunConfig for_classifier(RunConfig config, const Settings& inherited) {
  for (const ConfigKey& key : config_keys(config)) {
    if (key.name.starts_with("train.") && inherited.contains(key.name))
      key.set(inherited.at(key.name));
  }
  return config;
}

/// Null if there is nothing to add.
std::unique_ptr<NluCorpus> corpus_of(const UpdateArguments& arguments, const SavedModel& base,
                                     DataConfig data, const DeviceContext& context) {
  const std::vector<Domain>& known = base.spec().domains;
  data.source.domain = arguments.domain;
  data.source.guesses_new_domains = false;
  if (!arguments.add) return std::make_unique<NluCorpus>(data, context.world->channel(), known);
  if (arguments.domain.empty() && known.size() == 1) data.source.domain = known[0].name;
  return corpus_with_samples(base, data, arguments.remove_intents, context);
}

NluJob job_for(const RunConfig& config, const UpdateArguments& arguments, const SavedModel& saved,
               const std::vector<DomainChange>& changes, NluCorpus& corpus) {
  const NluDescription& base = saved.description;
  if (!base.spec.heads_per_domain) {
    const std::vector<std::string> absent = absent_domains(base.spec, corpus.statistics.domains);
    if (!absent.empty())
      throw InputError("a dense model is trained again on all its domains, but the data lacks: {}",
                       listing(absent));
    return major_job(config, arguments.out, corpus);
  }
  const MinorUpdate update = MinorUpdate::plan(saved, changes, corpus, arguments.add);
  const auto plan = [=, &corpus](const RunConfig& started) {
    return update_initialization(started, base, update, corpus.service.channel());
  };
  return {{for_minor_update(config, arguments.overrides, update.rows), arguments.out},
          &corpus,
          plan,
          update.rows,
          for_classifier(config, base.settings)};
}

}  // namespace

int run_update(MpiSession& session, const UpdateArguments& arguments, std::ostream& out) {
  const Stopwatch clock;
  Channel& channel = session.world().channel();
  check_same_model(channel, arguments.model);
  check_not_int8(arguments.model);
  SavedModel saved(arguments.model);
  NluDescription& base = saved.description;
  if (arguments.add && !base.spec.heads_per_domain)
    throw InputError("a dense model is trained again on all its rows, so it cannot take --add");
  const fs::path model = fs::canonical(arguments.model);
  const std::string identity = sha256_of_file(Manifest::path_in(model)).substr(0, 16);
  check_out(model, arguments.out);
  base.settings = inherited_settings(base);
  if (channel.is_root() && !base.settings.contains("train.learning_rate"))
    note(
        "warning: the model has not kept its training settings, so those not given take their "
        "defaults");
  const RunConfig config =
      share_config(channel, [&] { return load_update_config(base.settings, arguments); });
  const Runtime runtime(session, with_recorded_precision(channel, config, arguments.out));
  const std::unique_ptr<NluCorpus> corpus =
      corpus_of(arguments, saved, config.data, runtime.context());
  if (corpus)
    inherit_entities(corpus->statistics.domains, base.spec.domains, arguments.add,
                     channel.is_root());
  const std::vector<Domain> data = corpus ? corpus->statistics.domains : std::vector<Domain>();
  check_no_intent_is_lost(base.spec, data, arguments.remove_intents);
  const std::vector<DomainChange> changes = find_changes(base.spec, data, arguments.retrain);
  if (changes.empty()) {
    if (channel.is_root())
      out << format_text(
          "no change: {} was trained on these rows already, so nothing is trained or written\n",
          arguments.model);
    return 0;
  }
  if (const std::string renamed = renamed_domains(base.spec.domains, data);
      channel.is_root() && !renamed.empty())
    note("warning: " + renamed);
  NluJob job = job_for(config, arguments, saved, changes, *corpus);
  job.notes["update"] = {{"base", model.string()}, {"domains", Json::array()}};
  std::vector<std::string> names;
  for (const DomainChange& change : changes) {
    names.push_back(change.name);
    job.notes["update"]["domains"].push_back({{"name", change.name}, {"reason", change.reason}});
    if (channel.is_root()) note(format_text("update: {} ({})", change.name, change.reason));
  }
  job.config.facts = {{"the updated model", identity},
                      {"the updated domains", listing(names, names.size())}};
  const auto folder = open_run_folder(channel, arguments.out, job.config);
  if (folder && !folder->has_run() && base.spec.heads_per_domain) {
    SplitCheck{model, base.spec.domains, config.data.source.split_seed, true}.run(corpus->service,
                                                                                  kSplits);
  }
  const int status = run_job({&session, &runtime, clock}, std::move(job), folder.get());
  print_scores(folder.get(), config.task, out);
  return status;
}

}  // namespace modex
