#include "config/load.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "config/architecture.h"
#include "config/keys.h"
#include "config/yaml.h"
#include "core/error.h"
#include "core/files.h"
#include "core/log.h"
#include "core/spelling.h"

namespace modex {
namespace {

class ConfigReader {
 public:
  explicit ConfigReader(RunConfig& config) : config_(&config), keys_(config_keys(config)) {}

  ConfigKey key(const std::string& name) const {
    if (std::optional<ConfigKey> of_domain = experts_key(*config_, name)) return *of_domain;
    if (const auto found = std::ranges::find(keys_, name, &ConfigKey::name); found != keys_.end())
      return *found;
    const auto distance = [&](const ConfigKey& known) { return edit_distance(name, known.name); };
    const ConfigKey& nearest = *std::ranges::min_element(keys_, {}, distance);
    if (is_section(name)) throw InputError("'{}' is a section of keys, and takes no value", name);
    const auto last_part = [](const std::string& dotted) {
      return dotted.substr(dotted.rfind('.') + 1);
    };
    const auto elsewhere = std::ranges::find(
        keys_, last_part(name), [&](const ConfigKey& known) { return last_part(known.name); });
    if (elsewhere == keys_.end() && distance(nearest) > 3) {
      throw InputError("unknown config key '{}'; docs/configuration.md lists the keys", name);
    }
    throw InputError("unknown config key '{}'; did you mean '{}'?", name,
                     (elsewhere == keys_.end() ? nearest : *elsewhere).name);
  }

  void read_file(const fs::path& file) {
    try {
      const YAML::Node root = load_yaml_file(file);
      if (!root.IsMap() && !root.IsNull())
        throw InputError("{} is not a YAML map of config keys", file.string());
      read_section(root, "", file);
    } catch (const YAML::Exception& error) {
      throw InputError("{}:{}: {}", file.string(), error.mark.line + 1, error.msg);
    }
  }

 private:
  bool is_section(const std::string& name) const {
    return std::ranges::any_of(
        keys_, [&](const ConfigKey& known) { return known.name.starts_with(name + "."); });
  }

  // Only known sections are entered, which bounds the depth whatever the file's aliases do.
  void read_section(const YAML::Node& section, const std::string& prefix, const fs::path& file) {
    for (const auto& entry : section) {
      const std::string name = prefix + entry.first.Scalar();
      if (is_section(name) && (entry.second.IsMap() || entry.second.IsNull())) {
        read_section(entry.second, name + ".", file);
        continue;
      }
      try {
        const ConfigKey found = key(name);
        if (!entry.second.IsScalar()) throw InputError("{} needs a single value", name);
        if (!seen_.insert(found.name).second) throw InputError("{} is set twice", name);
        found.set(entry.second.Scalar());
      } catch (const InputError& error) {
        throw InputError("{}:{}: {}", file.string(), entry.first.Mark().line + 1, error.what());
      }
    }
  }

  RunConfig* config_;
  std::vector<ConfigKey> keys_;
  std::set<std::string> seen_;
};

fs::path full_path(const std::string& path, const fs::path& base) {
  // A shell leaves the tilde of key=~/file alone.
  return path.starts_with("~/") ? fs::path(environment("HOME").value_or("~")) / path.substr(2)
                                : base / path;
}

/// `path` made absolute if it exists under `base`, or else as it was.
std::string resolved(const std::string& path, const fs::path& base) {
  std::error_code absent;
  const fs::path real = fs::canonical(full_path(path, base), absent);
  return path.empty() || absent ? path : real.string();
}

/// Whether `typed` could not be resolved only because `earlier` has gone. A run that has
/// checkpoints of its own needs neither its encoder nor what it started from.
bool is_gone_path(const std::string& earlier, const std::string& typed) {
  std::string tail;
  for (const fs::path& part : fs::path(typed).lexically_normal().relative_path()) {
    if (!part.empty() && part != ".." && part != "~") tail += "/" + part.string();
  }
  return !tail.empty() && earlier.starts_with('/') && earlier.ends_with(tail) &&
         !fs::exists(earlier) && !fs::exists(typed);
}

void resolve_paths(RunConfig& config, const fs::path& base) {
  config.data.path = resolved(config.data.path, base);
  if (config.data.embeddings != "glove")
    config.data.embeddings = resolved(config.data.embeddings, base);
  config.train.start_from = resolved(config.train.start_from, base);
  if (std::string& folder = config.train.classifiers; !folder.empty())
    folder = full_path(folder, base).lexically_normal();  // It need not exist yet.
  if (config.model.encoder != "scratch")
    config.model.encoder = resolved(config.model.encoder, base);
}

/// A key of the other task would have no effect on the result that it is meant to change.
void check_task_of_keys(RunConfig& config) {
  RunConfig untouched;
  const ConfigReader defaults(untouched);
  for (const ConfigKey& key : config_keys(config)) {
    if (!key.shapes_result || key.applies_to(config) || key.get() == defaults.key(key.name).get())
      continue;
    throw InputError(
        "{} is a key of task {}, but task is {}{}", key.name, key.task.value_or(config.task),
        config.task,
        config.task == TaskKind::kNli ? "" : "; configs/sci.yaml is a config for sentence pairs");
  }
}

/// The first key that starts with one of `prefixes` and does not have its default, or nothing.
std::string changed_key(const RunConfig& config, std::initializer_list<std::string_view> prefixes) {
  const Settings defaults = all_settings({});
  for (const auto& [name, value] : all_settings(config)) {
    const auto begins = [&name](std::string_view prefix) { return name.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, begins) && value != defaults.at(name)) return name;
  }
  return "";
}

void check_word_vector_keys(const RunConfig& config) {
  if (config.precision == Precision::kBf16)
    throw InputError("task nli trains word vectors only in precision fp32");
  if (config.train.expert_lr_scale != TrainConfig{}.expert_lr_scale)
    throw InputError("with task nli, train.expert_lr_scale needs a pretrained model.encoder");
}

void check_transformer_keys(const RunConfig& config) {
  const std::string key = changed_key(
      config, {"data.embeddings", "train.word_dropout", "routing.encoder", "routing.width",
               "routing.lstm_width", "routing.features", "routing.layout", "routing.pass",
               "routing.cluster_sample", "routing.autoencoder."});
  if (!key.empty()) {
    throw InputError(
        "{} is for word vectors, but model.encoder names a transformer; start from "
        "configs/pairs-minilm.yaml",
        key);
  }
  using enum DispatcherKind;
  const DispatcherKind dispatcher = config.routing.dispatcher;
  if (dispatcher != kNone && dispatcher != kSignature && dispatcher != kBasic) {
    throw InputError(
        "routing.dispatcher {} is for word vectors; with a model.encoder it is none, signature or "
        "basic",
        dispatcher);
  }
  if (config.routing.learner == Learner::kGumbel)
    throw InputError(
        "routing.learner gumbel is for word vectors, but model.encoder names a transformer");
}

RunConfig completed(RunConfig config, const std::vector<std::string>& overrides) {
  const ConfigReader reader(config);
  for (const std::string& assignment : overrides) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals + 1 == assignment.size()) {
      throw InputError("'{}' is not of the form key=value", assignment);
    }
    reader.key(assignment.substr(0, equals)).set(assignment.substr(equals + 1));
  }
  resolve_paths(config, fs::current_path());
  check_task_of_keys(config);
  if (config.task == TaskKind::kNli) {
    if (config.uses_word_vectors()) {
      check_word_vector_keys(config);
    } else {
      check_transformer_keys(config);
    }
    check_routing(config.routing);
    return config;
  }

  const ModelConfig::Scratch& scratch = config.model.scratch;
  if (scratch.width % scratch.heads != 0) {
    throw InputError("model.scratch.width is {}, but must be a multiple of model.scratch.heads, {}",
                     scratch.width, scratch.heads);
  }
  config.model.router = checked_router(config.model);
  return config;
}

/// What a run recorded, with the default of each key that is newer than the run.
Settings with_defaults(Settings recorded) {
  RunConfig defaults;
  if (recorded.contains("task")) defaults.task = named<TaskKind>(recorded["task"]);
  recorded.merge(result_settings(defaults));
  return recorded;
}

}  // namespace

RunConfig load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  RunConfig config;
  ConfigReader(config).read_file(file);
  resolve_paths(config, fs::absolute(file).parent_path());
  return completed(std::move(config), overrides);
}

RunConfig config_from(const Settings& settings, const std::vector<std::string>& overrides) {
  return completed(with_settings(settings), overrides);
}

std::string config_to_yaml(RunConfig config) {
  const YAML::Node root(YAML::NodeType::Map);
  for (const ConfigKey& key : config_keys(config)) {
    if (!key.applies_to(config)) continue;
    YAML::Node node = root;
    // A domain's name may have dots of its own.
    const size_t leaf = key.name.starts_with(kExpertsSection) ? kExpertsSection.size() + 1
                                                              : key.name.rfind('.') + 1;
    std::istringstream sections(key.name.substr(0, leaf));
    for (std::string section; std::getline(sections, section, '.');) node.reset(node[section]);
    node[key.name.substr(leaf)] = key.get();
  }
  return YAML::Dump(root) + "\n";
}

Settings all_settings(RunConfig config) {
  Settings settings;
  for (const ConfigKey& key : config_keys(config)) settings[key.name] = key.get();
  return settings;
}

RunConfig with_settings(const Settings& settings) {
  RunConfig config;
  const ConfigReader reader(config);
  for (const auto& [name, value] : settings) reader.key(name).set(value);
  return config;
}

Settings result_settings(RunConfig config) {
  Settings settings = config.facts;
  for (const ConfigKey& key : config_keys(config)) {
    if (key.shapes_result && key.applies_to(config)) settings[key.name] = key.get();
  }

  return settings;
}

Settings settings_to_keep(RunConfig config) {
  config.facts.clear();
  Settings settings = result_settings(std::move(config));
  for (const char* of_one_run : {"train.start_from", "data.timestep"}) settings.erase(of_one_run);
  return settings;
}

std::vector<std::string> differences_between(const Settings& before, const Settings& now) {
  const auto value_in = [](const Settings& settings, const std::string& name) {
    const auto found = settings.find(name);
    return found == settings.end() || found->second.empty() ? "absent" : found->second;
  };
  Settings either = now;
  either.insert(before.begin(), before.end());
  std::vector<std::string> differences;
  for (const auto& [name, unused] : either) {
    const std::string was = value_in(before, name);
    if (const std::string is = value_in(now, name); was != is)
      differences.push_back(format_text("{} was {} and is now {}", name, was, is));
  }
  return differences;
}

std::vector<std::string> changes_since(Settings recorded, Settings now) {
  // A run from before this key has its epochs recorded, and needs no more.
  recorded.emplace("train.min_epochs", now["train.min_epochs"]);
  // Only a study records it so, and each of its runs has its own.
  if (recorded["precision"] == "auto") recorded["precision"] = now["precision"];
  for (const char* key : {"precision", "train.epochs", "train.batch_size"}) {
    if (now[key] == "auto") recorded[key] = now[key];
  }
  recorded = with_defaults(std::move(recorded));
  if (recorded["task"] != now["task"])
    return differences_between({{"task", recorded["task"]}}, {{"task", now["task"]}});
  return differences_between(recorded, now);
}

std::vector<std::string> config_differences(Settings before, const RunConfig& now) {
  Settings settings = result_settings(now);
  for (const char* source : {"model.encoder", "train.start_from", "data.embeddings"}) {
    if (before.contains(source) && settings.contains(source) &&
        is_gone_path(before[source], settings[source]))
      before[source] = settings[source];
  }
  return changes_since(std::move(before), std::move(settings));
}

}  // namespace modex
