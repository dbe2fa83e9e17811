#include <ostream>

#include "checkpoint/identity.h"
#include "checkpoint/manifest.h"
#include "config/keys.h"
#include "config/load.h"
#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"
#include "core/log.h"
#include "data/nlu/known_domains.h"
#include "run/commands.h"
#include "run/nlu/job.h"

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
                   "model.top_k", "model.rank", "train.start_from"},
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

void warn_of_likely_slips(const NluSpec& base, const std::vector<Domain>& data) {
  if (const std::string renamed = renamed_domains(base.domains, data); !renamed.empty())
    note("warning: " + renamed);
  for (const Domain& domain : data) {
    const std::optional<int> known = base.find_domain(domain.name);
    if (!known) continue;
    std::vector<std::string> lost;
    std::ranges::set_difference(base.domains[*known].intents, domain.intents,
                                std::back_inserter(lost));
    if (lost.empty()) continue;
    note(format_text("warning: {} loses {}; to keep an intent, --data must have its rows too",
                     domain.name, listing(lost)));
  }
}

/// What suits a few domains on frozen layers, in the keys that the user has not set.
RunConfig for_minor_update(RunConfig config, const std::vector<std::string>& overrides,
                           int64_t rows) {
  constexpr int64_t kStepsPerEpoch = 16;
  constexpr int64_t kSmallestBatch = 4;
  const auto is_given = [&](const std::string& key) {
    return std::ranges::any_of(
        overrides, [&](const std::string& text) { return text.starts_with(key + "="); });
  };
  // A masked utterance would have to pass the shared layers again.
  if (!is_given("train.piece_masking")) config.train.piece_masking = 0;
  if (!is_given("train.batch_size")) {
    config.train.batch_size = static_cast<int>(
        std::min<int64_t>(config.train.batch_size,
                          std::max(kSmallestBatch, (rows + kStepsPerEpoch - 1) / kStepsPerEpoch)));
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

NluJob job_for(const RunConfig& config, const UpdateArguments& arguments,
               const NluDescription& base, const std::vector<DomainChange>& changes,
               NluCorpus& corpus) {
  if (!base.spec.heads_per_domain) {
    const std::vector<std::string> absent = absent_domains(base.spec, corpus.statistics.domains);
    if (!absent.empty())
      throw InputError("a dense model is trained again on all its domains, but the data lacks: {}",
                       listing(absent));
    return major_job(config, arguments.out, corpus);
  }
  const MinorUpdate update = MinorUpdate::plan(arguments.model, base.spec, changes, corpus);
  const auto plan = [=, &corpus](const RunConfig& started) {
    return update_initialization(started, base, update, corpus.service.channel());
  };
  return {{for_minor_update(config, arguments.overrides, update.rows()), arguments.out},
          &corpus,
          plan,
          for_classifier(config, base.settings)};
}

}  // namespace

int run_update(MpiSession& session, const UpdateArguments& arguments, std::ostream& out) {
  const Stopwatch clock;
  Channel& channel = session.world().channel();
  check_same_model(channel, arguments.model);
  NluDescription base = NluDescription::read_to_derive(arguments.model);
  if (base.spec.is_classifier())
    throw InputError("{} is only a domain classifier", arguments.model);
  const fs::path model = fs::canonical(arguments.model);
  check_out(model, arguments.out);
  base.settings = inherited_settings(base);
  if (channel.is_root() && !base.settings.contains("train.learning_rate"))
    note(
        "warning: the model has not kept its training settings, so those not given take their "
        "defaults");
  const RunConfig config =
      share_config(channel, [&] { return load_update_config(base.settings, arguments); });
  const Runtime runtime(session, config);
  NluCorpus corpus(config.data, runtime.context().world->channel(), base.spec.domains);

  const std::vector<DomainChange> changes =
      find_changes(base.spec, corpus.statistics.domains, arguments.retrain);
  if (changes.empty()) {
    if (channel.is_root())
      out << format_text(
          "no change: {} was trained on these rows already, so nothing is trained or written\n",
          arguments.model);
    return 0;
  }
  if (channel.is_root()) warn_of_likely_slips(base.spec, corpus.statistics.domains);
  NluJob job = job_for(config, arguments, base, changes, corpus);
  job.notes["update"] = {{"base", model.string()}, {"domains", Json::array()}};
  std::vector<std::string> names;
  for (const DomainChange& change : changes) {
    names.push_back(change.name);
    job.notes["update"]["domains"].push_back({{"name", change.name}, {"reason", change.reason}});
    if (channel.is_root()) note(format_text("update: {} ({})", change.name, change.reason));
  }
  job.config.facts = {{"the updated model", sha256_of_file(Manifest::path_in(model)).substr(0, 16)},
                      {"the updated domains", listing(names, names.size())}};
  const auto folder = open_run_folder(channel, arguments.out, job.config);
  const int status = run_job({&session, &runtime, clock}, std::move(job), folder.get());
  print_scores(folder.get(), config.task, out);
  return status;
}

}  // namespace modex
