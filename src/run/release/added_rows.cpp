#include "run/release/added_rows.h"

#include <set>

#include "core/files.h"
#include "core/hash.h"
#include "data/nlu/import.h"
#include "data/service/nlu_store_writer.h"
#include "infer/nlu/predict.h"
#include "infer/nlu/samples.h"

namespace modex {
namespace {

struct StoreContents {
  PerSplit<std::vector<Utterance>> rows;
  std::map<std::string, MadeSplits> made_splits;
  RulesByDomain rules;
};

StoreContents read_store(const fs::path& path, NluView view) {
  const NluStore store(path, view);
  StoreContents contents{.rules = store.entity_rules()};
  for (const Split split : kSplits) {
    store.for_each(split, [&](const Utterance& row) {
      contents.rows[split].push_back(row);
      contents.made_splits.emplace(row.domain, store.made_splits(row.domain));
    });
  }
  return contents;
}

/// The model's samples of each domain that it shares with `rows`.
Samples samples_beside(const SavedModel& base, const std::vector<Utterance>& rows) {
  Samples all = read_samples(base.folder);
  Samples wanted;
  for (const Utterance& row : rows) {
    if (wanted.contains(row.domain) || !base.spec().find_domain(row.domain)) continue;
    if (!all.contains(row.domain)) {
      throw InputError(
          "--add needs the rows of '{}' that were in {}; without that file, leave --add out and "
          "give all the domain's rows",
          row.domain, (base.folder / kSamplesFile).string());
    }
    wanted.insert(all.extract(row.domain));
  }
  return wanted;
}

/// The model labels its own training texts, where it has not kept their labels.
void label_samples(Samples& samples, const SavedModel& base, const DeviceContext& context) {
  std::vector<Utterance*> unlabelled;
  std::vector<std::string> texts;
  std::vector<std::string> domains;
  for (auto& [domain, rows] : samples) {
    for (Utterance& row : rows) {
      if (!row.intent.empty()) continue;
      unlabelled.push_back(&row);
      texts.push_back(row.text);
      domains.push_back(domain);
    }
  }
  if (context.world->channel().from_root("the samples", [&] { return texts.empty(); })) return;
  const std::vector<Prediction> answers =
      predict(*ShardedNluModel::load(base.folder, context), texts, {}, domains);
  for (size_t i = 0; i < answers.size(); ++i) *unlabelled[i] = answers[i].parse;
}

void check_samples_cover(const Domain& domain, const std::vector<Utterance>& rows,
                         const std::vector<std::string>& removed) {
  std::set<std::string> missing(domain.intents.begin(), domain.intents.end());
  for (const Utterance& row : rows) {
    if (row.domain == domain.name) missing.erase(row.intent);
  }
  for (const std::string& intent : removed) missing.erase(intent);
  if (missing.empty()) return;
  throw InputError(
      "the model has kept no rows of these intents of '{}', and would forget them: {}. Add some of "
      "their rows to the data",
      domain.name, listing({missing.begin(), missing.end()}, 40));
}

/// Puts the samples among the training rows. Returns each known domain's rows that neither holds.
std::vector<int64_t> merge_samples(std::vector<Utterance>& rows, const Samples& samples,
                                   const NluSpec& spec, const std::vector<std::string>& removed) {
  std::set<std::pair<std::string, std::string>> added;
  for (const Utterance& row : rows) added.emplace(row.domain, row.text);
  std::vector<int64_t> unseen(spec.domains.size(), 0);
  for (const auto& [name, kept] : samples) {
    const auto domain = std::ranges::find(spec.domains, name, &Domain::name);
    unseen[domain - spec.domains.begin()] = domain->utterances - std::ssize(kept);
    // A text that is given again takes its new labels.
    std::ranges::copy_if(kept, std::back_inserter(rows), [&](const Utterance& row) {
      return !added.contains({row.domain, row.text}) &&
             std::ranges::count(removed, row.intent) == 0;
    });
    check_samples_cover(*domain, rows, removed);
  }
  return unseen;
}

/// Leaves out the domains to which the data adds nothing.
void drop_known_rows(std::vector<Utterance>& rows, Samples& samples, RulesByDomain& rules,
                     const NluSpec& spec) {
  std::set<std::string> kept;
  for (const auto& [domain, own] : samples) {
    for (const Utterance& row : own) kept.insert(canonical_form(row));
  }
  std::set<std::string> changed;
  for (const Domain& domain : spec.domains) {
    if (updated_rules(domain.entity_rules, rules[domain.name], true) != domain.entity_rules)
      changed.insert(domain.name);
  }
  for (const Utterance& row : rows) {
    if (!kept.contains(canonical_form(row))) changed.insert(row.domain);
  }
  std::erase_if(rows, [&](const Utterance& row) { return !changed.contains(row.domain); });
  std::erase_if(samples, [&](const auto& domain) { return !changed.contains(domain.first); });
}

/// Beside intents that were trained on many rows, a few rows would seldom win.
void repeat_rare_intents(std::vector<Utterance>& rows) {
  constexpr int64_t kEnoughRows = 32;
  std::map<std::string, std::map<std::string, int64_t>> counts;
  std::map<std::string, int64_t> largest;
  for (const Utterance& row : rows)
    largest[row.domain] = std::max(largest[row.domain], ++counts[row.domain][row.intent]);
  for (const Utterance& row : std::vector(rows)) {
    const int64_t copies =
        std::min(largest[row.domain], kEnoughRows) / counts[row.domain][row.intent];
    if (copies > 1) rows.insert(rows.end(), copies - 1, row);
  }
}

fs::path write_merged(const StoreContents& contents, const fs::path& model) {
  const auto& rows = contents.rows;
  std::string key = "added rows";
  for (const auto& [domain, made] : contents.made_splits)
    key += format_text("\n{} {} {} {}", domain, made.seed, made.dev, made.test);
  for (const Split split : kSplits) {
    key += split_name(split);
    for (const Utterance& row : rows[split]) key += sha256(canonical_form(row));
  }
  const fs::path store = fs::absolute(cached_store(model, {}, key));
  write_nlu_store(
      store,
      [&](const RowSink& sink) {
        for (const Split split : kSplits) {
          for (const Utterance& row : rows[split]) sink(split, row);
        }
      },
      contents.made_splits);
  return store;
}

void count_unseen_rows(Domain& domain, const Domain& before, int64_t unseen) {
  if (unseen == 0) return;
  domain.utterances += unseen;
  domain.words += before.words * unseen / before.utterances;
  std::set<std::string> slots(before.slots.begin(), before.slots.end());
  slots.insert(domain.slots.begin(), domain.slots.end());
  domain.slots = {slots.begin(), slots.end()};
}

}  // namespace

std::unique_ptr<NluCorpus> corpus_with_samples(const SavedModel& base, const DataConfig& data,
                                               const std::vector<std::string>& removed_intents,
                                               const DeviceContext& context) {
  const NluSpec& spec = base.spec();
  Channel& channel = context.world->channel();
  StoreContents merged;
  std::vector<Utterance>& training = merged.rows[Split::kTrain];
  Samples samples;
  if (channel.is_root()) {
    merged = read_store(nlu_store_for(data, spec.domains), data.view);
    // Most of a known domain's rows are still those that it had.
    for (const Domain& domain : spec.domains) merged.made_splits[domain.name] = domain.made_splits;
    if (training.empty()) throw InputError("{} has no training rows", data.path);
    samples = samples_beside(base, training);
  }
  label_samples(samples, base, context);
  const std::vector<int64_t> unseen = channel.from_root("the samples", [&] {
    if (removed_intents.empty()) drop_known_rows(training, samples, merged.rules, spec);
    return merge_samples(training, samples, spec, removed_intents);
  });
  if (channel.from_root("the data", [&] { return training.empty(); })) return nullptr;

  // The model records the rows as they were given.
  DatasetStatistics given = training_statistics(training);
  for (Domain& domain : given.domains) {
    domain.made_splits = merged.made_splits.at(domain.name);
    domain.entity_rules = merged.rules[domain.name];
  }
  given.domains = channel.from_root("the domains", [&] { return given.domains; });
  repeat_rare_intents(training);
  const std::string store =
      channel.from_root("the data", [&] { return write_merged(merged, base.folder).string(); });
  auto corpus =
      std::make_unique<NluCorpus>(DataConfig{.path = store, .readers = data.readers}, channel);
  corpus->statistics = std::move(given);
  for (Domain& domain : corpus->statistics.domains) {
    if (const std::optional<int> known = spec.find_domain(domain.name))
      count_unseen_rows(domain, spec.domains[*known], unseen[*known]);
  }
  return corpus;
}

}  // namespace modex
