#include "data/nlu/known_domains.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/format.h"

namespace modex {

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
