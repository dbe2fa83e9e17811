#include "train/nlu/update.h"

#include <algorithm>

#include "checkpoint/model_files.h"
#include "core/format.h"
#include "infer/nlu/saved_model.h"

namespace modex {
namespace {

using Names = std::vector<std::string>;
using Samples = std::map<std::string, Names>;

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

std::vector<Names> gather_samples(const MinorUpdate& update, Samples samples) {
  if (!update.absent.empty()) samples.merge(kept_samples(update.base));
  const bool needed = update.after.out_of_domain_label ||
                      (update.refreshes_router && !update.after.routes_by_statistics());
  std::vector<Names> by_domain;
  for (const Domain& domain : update.after.domains) {
    by_domain.push_back(samples[domain.name]);
    if (!needed || !by_domain.back().empty()) continue;
    throw InputError("{} has no texts of '{}' in its {}, so --data must have all domains' rows",
                     update.base, domain.name, kSamplesFile);
  }
  return by_domain;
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
    } else if (std::ranges::count(retrain, domain.name) > 0) {
      changes.push_back({domain.name, "named by --retrain", false});
    }
  }
  return changes;
}

Names absent_domains(const NluSpec& before, const std::vector<Domain>& data) {
  Names absent;
  for (const Domain& domain : before.domains) {
    if (std::ranges::count(data, domain.name, &Domain::name) == 0) absent.push_back(domain.name);
  }
  return absent;
}

MinorUpdate MinorUpdate::plan(const std::string& base, const NluSpec& before,
                              const std::vector<DomainChange>& changes, NluCorpus& corpus) {
  const std::vector<Domain>& data = corpus.statistics.domains;
  MinorUpdate update{.base = base,
                     .before = before,
                     .after = before,
                     .absent = absent_domains(before, data),
                     .refreshes_router = std::ranges::any_of(changes, &DomainChange::of_data)};
  for (const DomainChange& change : changes) update.trained.push_back(change.name);
  update.after.domains.clear();
  // Of two that have the same name, the union takes the first range's.
  std::ranges::set_union(data, before.domains, std::back_inserter(update.after.domains), {},
                         &Domain::name, &Domain::name);
  update.samples = corpus.service.channel().from_root(
      "the domains' samples", [&] { return gather_samples(update, corpus.statistics.samples); });
  return update;
}

int64_t MinorUpdate::rows() const {
  int64_t sum = 0;
  for (const Domain& domain : after.domains) sum += trains(domain.name) ? domain.utterances : 0;
  return sum;
}

std::vector<Utterance> MinorUpdate::sample_rows(
    const std::function<bool(const std::string&)>& wanted) const {
  std::vector<Utterance> result;
  for (size_t index = 0; index < samples.size(); ++index) {
    const std::string& domain = after.domains[index].name;
    if (!wanted(domain)) continue;
    for (const std::string& text : samples[index]) result.push_back({text, domain});
  }
  return result;
}

bool MinorUpdate::trains(const std::string& domain) const {
  return std::ranges::binary_search(trained, domain);
}

bool MinorUpdate::starts_afresh(const std::string& domain) const {
  return trains(domain) && (after.whole_encoders || !before.find_domain(domain));
}

}  // namespace modex
