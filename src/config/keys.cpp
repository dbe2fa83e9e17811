#include "config/keys.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/error.h"
#include "text/unicode.h"

namespace modex {
namespace {

template <typename T>
ConfigKey number(const std::string& name, T& member, std::type_identity_t<T> lowest,
                 std::type_identity_t<T> highest) {
  const auto set = [=, &member](const std::string& text) {
    T value{};
    const char* end = text.data() + text.size();
    const auto [stop, problem] = std::from_chars(text.data(), end, value);
    if (problem != std::errc() || stop != end || !(value >= lowest && value <= highest)) {
      throw InputError("{} is '{}', but must be a {}number from {} to {}", name, text,
                       std::is_integral_v<T> ? "whole " : "", lowest, highest);
    }
    member = value;
  };
  return {name, set, [&member] { return format_text("{}", member); }};
}

ConfigKey text(const std::string& name, std::string& member) {
  return {name, [&member](const std::string& value) { member = value; },
          [&member] { return member; }};
}

void check_choice(const std::string& name, const std::string& value,
                  const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, value) == choices.end())
    throw InputError("{} is '{}', but must be one of: {}", name, value,
                     listing(choices, choices.size()));
}

/// One of the first `count` values of an enum.
template <NamedEnum E>
ConfigKey choice(const std::string& name, E& member, size_t count = enum_names(E{}).size()) {
  std::vector<std::string> choices = all_names<E>();
  choices.resize(count);
  const auto set = [=, &member](const std::string& value) {
    check_choice(name, value, choices);
    member = named<E>(value);
  };
  return {name, set, [&member] { return name_of(member); }};
}

ConfigKey flag(const std::string& name, bool& member) {
  const auto set = [=, &member](const std::string& value) {
    check_choice(name, ascii_lower(value), {"true", "false"});
    member = ascii_lower(value) == "true";
  };
  return {name, set, [&member] { return format_text("{}", member); }};
}

/// A whole number, or `word` for the value `special`.
ConfigKey number_or(const ConfigKey& count, int& member, const std::string& word, int special) {
  const auto set = [=, &member](const std::string& value) {
    try {
      member = special;
      if (value != word) count.set(value);
    } catch (const InputError& error) {
      throw InputError("{}, or {}", error.what(), word);
    }
  };
  return {count.name, set, [=, &member] { return member == special ? word : count.get(); }};
}

ConfigKey experts(const std::string& domain, int& member) {
  ConfigKey key = number_or(
      count_key(format_text("{}.{}", kExpertsSection, domain), member, ModelConfig::kMostExperts),
      member, "auto", ModelConfig::kAuto);
  key.task = TaskKind::kNlu;
  return key;
}

ConfigKey incidental(ConfigKey key) {
  key.shapes_result = false;
  return key;
}

constexpr int kMany = 1'000'000'000;

ConfigKey layout_count(const std::string& name, int& member) {
  return incidental(
      number_or(count_key(name, member, kMany), member, "auto", ParallelConfig::kAuto));
}

std::vector<ConfigKey> common_keys(RunConfig& config) {
  ModelConfig& model = config.model;
  TrainConfig& train = config.train;
  return {
      choice("task", config.task),
      number("seed", config.seed, 0, std::numeric_limits<uint64_t>::max()),
      incidental(choice("device", config.device)),
      choice("precision", config.precision),
      // A run knows its data by fingerprint, so the file may move.
      incidental(text("data.path", config.data.path)),
      incidental(text("data.fetch", config.data.fetch)),
      incidental(text("data.encoding", config.data.source.encoding)),
      incidental(number_or(count_key("data.readers", config.data.readers, kMany),
                           config.data.readers, "auto", DataConfig::kAutoReaders)),
      text("model.encoder", model.encoder),
      number("model.dropout", model.dropout, 0, 0.99),
      number_or(count_key("train.epochs", train.epochs, kMany), train.epochs, "auto",
                TrainConfig::kAuto),
      number("train.min_epochs", train.min_epochs, 1, kMany),
      number_or(count_key("train.batch_size", train.batch_size, kMany), train.batch_size, "auto",
                TrainConfig::kAuto),
      number("train.learning_rate", train.learning_rate, 0, kMany),
      number("train.expert_lr_scale", train.expert_lr_scale, 0, 1000),
      number("train.head_lr_scale", train.head_lr_scale, 0, 1000),
      number("train.warmup", train.warmup, 0, 1),
      number("train.weight_decay", train.weight_decay, 0, 100),
      number("train.clip_norm", train.clip_norm, 0, kMany),
      number("train.patience", train.patience, 0, kMany),
      incidental(number("train.stop_after_steps", train.stop_after_steps, 0, kMany)),
      incidental(number("train.stop_after_minutes", train.stop_after_minutes, 0, kMany)),
      incidental(number("train.reuse_megabytes", train.reuse_megabytes, 0, kMany)),
      incidental(number("checkpoint.every_steps", config.checkpoint.every_steps, 0, kMany)),
      incidental(number("checkpoint.every_minutes", config.checkpoint.every_minutes, 0, kMany)),
      incidental(number("checkpoint.keep", config.checkpoint.keep, 1, kMany)),
      incidental(flag("checkpoint.background", config.checkpoint.background)),
      layout_count("parallel.replicas", config.parallel.replicas),
      layout_count("parallel.copies", config.parallel.copies),
      incidental(choice("parallel.communicator", config.parallel.communicator)),
      incidental(number("parallel.threads", config.parallel.threads, 0, 4096)),
      incidental(number("parallel.timeout_seconds", config.parallel.timeout_seconds, 1, kMany)),
  };
}

std::vector<ConfigKey> nlu_keys(RunConfig& config) {
  NluView& view = config.data.view;
  ModelConfig& model = config.model;
  TrainConfig& train = config.train;
  return {
      number_or(number("data.timestep", view.timestep, 0, NluView::kLastTimestep), view.timestep,
                "all", NluView::kAllRows),
      number("data.trial", view.trial, 0, NluView::kLastTrial),
      choice("model.architecture", model.architecture,
             static_cast<size_t>(Architecture::kClassifier)),
      choice("model.router", model.router, static_cast<size_t>(RouterKind::kNone)),
      number("model.mixing", model.mixing, 1, ModelConfig::kMostMixed),
      choice("model.fallback", model.fallback),
      number("model.slot_penalty", model.slot_penalty, 0, 100),
      number("model.ood_ratio", model.ood_ratio, 0, 100),
      number_or(count_key("model.rank", model.expert_rank, 100'000), model.expert_rank, "auto",
                ModelConfig::kAuto),
      experts("default", model.experts_per_domain),
      number("model.expert_budget", model.expert_budget, 0, 100'000),
      number("model.top_k", model.top_k, 1, ModelConfig::kMostExperts),
      number("model.scratch.vocabulary", model.scratch.vocabulary, 1, 1'000'000),
      number("model.scratch.layers", model.scratch.layers, 1, 1000),
      number("model.scratch.width", model.scratch.width, 1, 100'000),
      number("model.scratch.heads", model.scratch.heads, 1, 1000),
      number("model.scratch.inner_width", model.scratch.inner_width, 1, 1'000'000),
      incidental(number("train.accumulation_steps", train.accumulation_steps, 1, 10'000)),
      number("train.protection", train.protection, 0, 1000),
      number("train.slot_loss_weight", train.slot_loss_weight, 0, 1000),
      number("train.balance_loss_weight", train.balance_loss_weight, 0, 1000),
      number("train.piece_masking", train.piece_masking, 0, 1),
      number("train.slot_swaps", train.slot_swaps, 0, 1),
      number("train.label_smoothing", train.label_smoothing, 0, 0.99),
      flag("train.linear_probe", train.linear_probe),
      number("train.ample_rows", train.ample_rows, 0, kMany),
      text("train.start_from", train.start_from),
      incidental(text("train.classifiers", train.classifiers)),
      incidental(choice("parallel.exchange", config.parallel.exchange)),
      incidental(flag("report.layers", config.report.layers)),
  };
}

ConfigKey column_key(SourceOptions& source, size_t field) {
  return incidental(
      text(format_text("data.columns.{}", SourceOptions::kFields[field]), source.columns[field]));
}

// A run knows its data by fingerprint, however that was read.
std::vector<ConfigKey> nlu_source_keys(SourceOptions& source) {
  std::vector<ConfigKey> keys = {
      incidental(choice("data.offsets", source.offsets)),
      incidental(number_or(
          number("data.split_seed", source.split_seed, 0, std::numeric_limits<int>::max()),
          source.split_seed, "auto", SourceOptions::kModelsSeed))};
  for (size_t i = 0; i < SourceOptions::kPremise; ++i) keys.push_back(column_key(source, i));
  return keys;
}

std::vector<ConfigKey> nli_keys(RunConfig& config) {
  constexpr int kWidest = 4096;
  RoutingConfig& routing = config.routing;
  RoutingConfig::Autoencoder& autoencoder = routing.autoencoder;
  const auto count_or_auto = [](const std::string& name, int& member, int highest) {
    return number_or(count_key(name, member, highest), member, "auto", RoutingConfig::kAuto);
  };
  return {
      choice("data.variant", config.data.pairs.variant),
      number("data.train_rows", config.data.pairs.train_rows, 0, kMany),
      incidental(text("data.signature_key", config.data.signature_key)),
      column_key(config.data.source, SourceOptions::kPremise),
      column_key(config.data.source, SourceOptions::kHypothesis),
      column_key(config.data.source, SourceOptions::kLabel),
      text("data.embeddings", config.data.embeddings),
      choice("train.optimizer", config.train.optimizer),
      number("train.word_dropout", config.train.word_dropout, 0, kMany),
      choice("routing.encoder", routing.encoder),
      number("routing.width", routing.width, 1, kWidest),
      count_or_auto("routing.lstm_width", routing.lstm_width, kWidest),
      number("routing.classifier_width", routing.classifier_width, 0, kWidest),
      choice("routing.features", routing.features),
      number("routing.depth", routing.depth, 0, 16),
      number("routing.modules", routing.modules, 1, 64),
      choice("routing.layout", routing.layout),
      flag("routing.pass", routing.pass),
      choice("routing.policy", routing.policy),
      choice("routing.storage", routing.storage),
      choice("routing.dispatcher", routing.dispatcher),
      count_or_auto("routing.clusters", routing.clusters, 256),
      number("routing.cluster_sample", routing.cluster_sample, 1, kMany),
      number("routing.autoencoder.alpha", autoencoder.alpha, 0, 1),
      number("routing.autoencoder.width", autoencoder.width, 1, kWidest),
      number("routing.autoencoder.bottleneck", autoencoder.bottleneck, 1, 256),
      number("routing.autoencoder.words", autoencoder.words, 0, kMany),
      flag("routing.autoencoder.normalize", autoencoder.normalize),
      flag("routing.autoencoder.linear", autoencoder.linear),
      choice("routing.learner", routing.learner),
      choice("routing.gumbel_estimator", routing.gumbel_estimator),
      choice("routing.reward", routing.reward),
      number("routing.collaboration", routing.collaboration, -100, 100),
      number("routing.collaboration_window", routing.collaboration_window, 1, kMany),
      number("routing.table_rate", routing.table_rate, 0, 0.5),
      number("routing.first_epsilon", routing.first_epsilon, 0, 1),
      number("routing.last_epsilon", routing.last_epsilon, 0, 1),
      number("routing.balance", routing.balance, 0, 1000),
  };
}

}  // namespace

ConfigKey count_key(const std::string& name, int& member, int highest) {
  return number(name, member, 1, highest);
}

std::vector<ConfigKey> config_keys(RunConfig& config) {
  std::vector<ConfigKey> keys = common_keys(config);
  const auto add = [&](std::vector<ConfigKey> own, TaskKind task) {
    for (ConfigKey& key : own) keys.emplace_back(std::move(key)).task = task;
  };
  add(nlu_keys(config), TaskKind::kNlu);
  add(nlu_source_keys(config.data.source), TaskKind::kNlu);
  add(nli_keys(config), TaskKind::kNli);
  for (auto& [domain, count] : config.model.experts_of_domain)
    keys.push_back(experts(domain, count));
  return keys;
}

std::optional<ConfigKey> experts_key(RunConfig& config, const std::string& name) {
  if (!(name + ".").starts_with(std::string(kExpertsSection) + ".")) return std::nullopt;
  const std::string domain =
      name == kExpertsSection ? "default" : name.substr(kExpertsSection.size() + 1);
  return experts(domain, domain == "default" ? config.model.experts_per_domain
                                             : config.model.experts_of_domain[domain]);
}

}  // namespace modex
