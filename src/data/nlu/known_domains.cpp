#include "data/nlu/known_domains.h"

#include <algorithm>

#include "core/format.h"
#include "text/unicode.h"

namespace modex {

KnownDomains::KnownDomains(std::span<const Domain> known, std::span<const LabelGroup> groups) {
  for (const Domain& domain : known) {
    by_name_[domain.name] = domain.name;
    by_name_.emplace(ascii_lower(domain.name), domain.name);
    sizes_[domain.name] = domain.intents.size();
    for (const std::string& intent : domain.intents) {
      of_intent_[intent].insert(domain.name);
      prefixed_ += intent_prefix(intent) == domain.name ? 1 : -1;
    }
  }
  for (const LabelGroup& group : groups) {
    const auto& domains = of_intent_[group.intent];
    FileIntents& file = files_[group.file];
    ++(domains.empty() && matching(intent_prefix(group.intent)).empty() ? file.unknown
                                                                        : file.known);
    if (domains.size() == 1) file.by_domain[*domains.begin()].insert(group.intent);
    if (!domains.empty()) file.at_home += domains.contains(named_by(*group.file)) ? 1 : -1;
  }
}

std::string KnownDomains::matching(const std::string& name) const {
  auto found = by_name_.find(name);
  if (found == by_name_.end()) found = by_name_.find(ascii_lower(name));
  return found == by_name_.end() ? "" : found->second;
}

std::string KnownDomains::named_by(const SourceFile& file) const {
  return matching(file.name.empty() ? file.outer_name : file.name);
}

// An intent as common as `help` must not make one team's file replace another's domain.
bool KnownDomains::is_new_domain(const SourceFile& file) {
  const FileIntents& intents = files_[&file];
  const auto has_most_of = [&](const auto& domain) {
    return 2 * domain.second.size() > sizes_[domain.first];
  };
  return !file.name.empty() && named_by(file).empty() && intents.unknown >= intents.known &&
         std::ranges::none_of(intents.by_domain, has_most_of);
}

std::string KnownDomains::domain_for(const LabelGroup& group, ImportLog& log) {
  const auto& domains = of_intent_[group.intent];
  std::string named = named_by(*group.file);
  std::string prefix = matching(intent_prefix(group.intent));
  if (prefix.empty() && is_new_domain(*group.file)) return "";
  const FileIntents& file = files_[group.file];
  std::string neighbours = file.by_domain.size() == 1 ? file.by_domain.begin()->first : "";
  if (domains.empty()) {
    if (!prefix.empty() && (named.empty() || follow_prefixes())) return prefix;
    return named.empty() ? neighbours : named;
  }
  if (domains.contains(named)) return named;
  if (domains.contains(prefix)) return prefix;
  // A team may add an intent whose name another team has too.
  if (file.at_home > 0) return named;
  if (domains.contains(neighbours)) return neighbours;
  if (domains.size() > 1) {
    log.reject(group.file->path.string(), 0,
               format_text("the model has the intent '{}' in {}; name the file for one of these "
                           "domains, or give the rows a 'domain'",
                           group.intent, listing({domains.begin(), domains.end()})));
  }
  return *domains.begin();
}

std::string renamed_domains(std::span<const Domain> known, std::span<const Domain> data) {
  std::set<std::string> intents;
  for (const Domain& domain : known) intents.insert(domain.intents.begin(), domain.intents.end());
  const auto is_known = [&](const std::string& intent) { return intents.contains(intent); };
  std::vector<std::string> names;
  for (const Domain& domain : data) {
    if (std::ranges::count(known, domain.name, &Domain::name) == 0 &&
        2 * std::ranges::count_if(domain.intents, is_known) > std::ssize(domain.intents)) {
      names.push_back(domain.name);
    }
  }
  if (names.empty()) return "";
  return format_text(
      "the data has domains that the model lacks, though it has most of their intents elsewhere: "
      "{}. If that is not meant, give the rows a 'domain', or import them with --domains",
      listing(names));
}

}  // namespace modex
