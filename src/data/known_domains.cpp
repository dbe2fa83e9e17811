#include "data/known_domains.h"

#include "text/unicode.h"

namespace modex {

KnownDomains::KnownDomains(std::span<const Domain> known, std::span<const LabelGroup> groups) {
  for (const Domain& domain : known) {
    by_name_[domain.name] = domain.name;
    by_name_.emplace(ascii_lower(domain.name), domain.name);
    for (const std::string& intent : domain.intents) {
      of_intent_[intent].insert(domain.name);
      prefixed_ += intent_prefix(intent) == domain.name ? 1 : -1;
    }
  }
  for (const LabelGroup& group : groups) {
    const auto& domains = of_intent_[group.intent];
    if (domains.size() == 1) of_file_[group.file].insert(*domains.begin());
    if (!domains.empty()) at_home_[group.file] += domains.contains(named_by(*group.file)) ? 1 : -1;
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

std::string KnownDomains::domain_for(const LabelGroup& group, ImportLog& log) {
  const auto& domains = of_intent_[group.intent];
  std::string named = named_by(*group.file);
  std::string prefix = matching(intent_prefix(group.intent));
  const auto& of_file = of_file_[group.file];
  std::string neighbours = of_file.size() == 1 ? *of_file.begin() : "";
  if (domains.empty()) {
    if (!prefix.empty() && (named.empty() || follow_prefixes())) return prefix;
    return named.empty() ? neighbours : named;
  }
  if (domains.contains(named)) return named;
  if (domains.contains(prefix)) return prefix;
  // A team may add an intent whose name another team has too.
  if (at_home_[group.file] > 0) return named;
  if (domains.contains(neighbours)) return neighbours;
  if (domains.size() > 1) {
    log.reject(group.file->path.string(), 0,
               std::format("the model has the intent '{}' in {}; name the file for one of these "
                           "domains, or give the rows a 'domain'",
                           group.intent, listing({domains.begin(), domains.end()})));
  }
  return *domains.begin();
}

}  // namespace modex
