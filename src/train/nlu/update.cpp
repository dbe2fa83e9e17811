#include "train/nlu/update.h"

#include <algorithm>
#include <set>

#include "core/format.h"
#include "infer/nlu/samples.h"
#include "infer/nlu/saved_model.h"

namespace modex {
namespace {

using Names = std::vector<std::string>;

std::string difference_between(const Domain& before, const Domain& now) {
  Names parts;
  const auto add = [&](const Names& these, const Names& those, std::string_view what) {
    Names extra;
    std::ranges::set_difference(these, those, std::back_inserter(extra));
    if (!extra.empty())
      parts.push_back(format_text("{}{} {}", what, extra.size() > 1 ? "s" : "", listing(extra)));
  };
  add(now.intents, before.intents, "new intent");
  add(before.intents, now.intents, "removed intent");
  add(now.slots, before.slots, "new slot");
  add(before.slots, now.slots, "removed slot");
  std::string text = before.utterances == now.utterances
                         ? "edited rows"
                         : format_text("{} rows, from {}", now.utterances, before.utterances);
  for (const std::string& part : parts) text += "; " + part;
  return text;
}

/// In one list, to be sent to the other ranks.
std::vector<Utterance> gather_samples(const MinorUpdate& update, Samples samples) {
  if (!update.absent.empty()) samples.merge(read_samples(update.base));
  const bool needed = update.after.out_of_domain_label ||
                      (update.refreshes_router && !update.after.routes_by_statistics());
  std::vector<Utterance> rows;
  for (const Domain& domain : update.after.domains) {
    std::ranges::copy(samples[domain.name], std::back_inserter(rows));
    if (!needed || !samples[domain.name].empty()) continue;
    throw InputError("{} has no texts of '{}' in its {}, so --data must have all domains' rows",
                     update.base, domain.name, kSamplesFile);
  }
  return rows;
}

}  // namespace

std::vector<DomainChange> find_changes(const NluSpec& before, const std::vector<Domain>& data,
                                       const Names& retrain) {
  const Names names = names_of(data);
  for (const std::string& name : retrain) {
    if (std::ranges::count(names, name) == 0)
      throw InputError("--retrain names '{}', but the data has training rows only of: {}", name,
                       listing(names, 40));
  }
  std::vector<DomainChange> changes;
  for (const Domain& domain : data) {
    const std::optional<int> known = before.find_domain(domain.name);
    if (!known) {
      changes.push_back({domain.name, format_text("new domain of {} rows", domain.utterances)});
    } else if (before.domains[*known].fingerprint != domain.fingerprint) {
      changes.push_back({domain.name, difference_between(before.domains[*known], domain)});
    } else if (before.domains[*known].entity_rules != domain.entity_rules) {
      changes.push_back({domain.name, "edited synonyms, lookups or regexes", false});
    } else if (std::ranges::count(retrain, domain.name) > 0) {
      changes.push_back({domain.name, "named by --retrain", false});
    }
  }
  return changes;
}

void check_no_intent_is_lost(const NluSpec& before, const std::vector<Domain>& data,
                             const Names& removed) {
  Names unnamed;
  std::set<std::string> unused(removed.begin(), removed.end());
  for (const Domain& domain : data) {
    const std::optional<int> known = before.find_domain(domain.name);
    if (!known) continue;
    Names lost;
    std::ranges::set_difference(before.domains[*known].intents, domain.intents,
                                std::back_inserter(lost));
    for (const std::string& intent : lost) unused.erase(intent);
    std::erase_if(lost,
                  [&](const std::string& name) { return std::ranges::count(removed, name) > 0; });
    if (!lost.empty()) unnamed.push_back(format_text("{} of '{}'", listing(lost, 40), domain.name));
  }
  if (!unnamed.empty()) {
    throw InputError(
        "the data has no training rows of these intents, which the model would lose: {}. Use --add "
        "to add the rows to what the model knows, or name the intents after --remove-intents",
        listing(unnamed));
  }
  if (!unused.empty()) {
    throw InputError(
        "--remove-intents names {}, but an intent is removed only if the data has rows of its "
        "domain and none of its own",
        listing({unused.begin(), unused.end()}));
  }
}

Names absent_domains(const NluSpec& before, const std::vector<Domain>& data) {
  Names absent;
  for (const Domain& domain : before.domains) {
    if (std::ranges::count(data, domain.name, &Domain::name) == 0) absent.push_back(domain.name);
  }
  return absent;
}

MinorUpdate MinorUpdate::plan(const SavedModel& base, const std::vector<DomainChange>& changes,
                              NluCorpus& corpus, bool adds_rows) {
  const NluSpec& before = base.spec();
  const std::vector<Domain>& data = corpus.statistics.domains;
  MinorUpdate update{.base = base.folder,
                     .base_files = base.manifest.files,
                     .before = before,
                     .after = before,
                     .absent = absent_domains(before, data),
                     .adds_rows = adds_rows,
                     .refreshes_router = std::ranges::any_of(changes, &DomainChange::of_data)};
  for (const DomainChange& change : changes) update.trained.push_back(change.name);
  update.after.domains.clear();
  // Of two that have the same name, the union takes the first range's.
  std::ranges::set_union(data, before.domains, std::back_inserter(update.after.domains), {},
                         &Domain::name, &Domain::name);
  const auto gather = [&] { return gather_samples(update, corpus.statistics.samples); };
  for (Utterance& row : corpus.service.channel().from_root("the domains' samples", gather))
    update.samples[row.domain].push_back(std::move(row));
  update.rows = corpus.service.share("the updated domains' rows", [&](const NluStore& store) {
    return std::ssize(store.rows_of(Split::kTrain, update.trained));
  });
  return update;
}

std::span<const Utterance> MinorUpdate::random_samples(const std::string& domain) const {
  const std::span all(samples.at(domain));
  return all.first(std::min(all.size(), kRandomSamples));
}

bool MinorUpdate::adds_labels() const {
  return std::ranges::any_of(before.domains, [&](const Domain& old) {
    const Domain& now = *std::ranges::lower_bound(after.domains, old.name, {}, &Domain::name);
    return !std::ranges::includes(old.intents, now.intents) ||
           !std::ranges::includes(old.slots, now.slots);
  });
}

bool MinorUpdate::trains(const std::string& domain) const {
  return std::ranges::binary_search(trained, domain);
}

bool MinorUpdate::starts_afresh(const std::string& domain) const {
  return trains(domain) && ((after.whole_encoders && !adds_rows) || !before.find_domain(domain));
}

}  // namespace modex
