#include "data/service/schedule.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/random.h"

namespace modex {
namespace {

constexpr int kDomainTimestep = 2;
constexpr std::array kIntentTimesteps = {1, 3, 3, 4, 4};
// A router needs two domains to choose from at the start.
constexpr size_t kFewestDomains = 3;

std::string draw_domain(const IntentsByDomain& intents, Random& random) {
  size_t spare = 0;
  for (const auto& [domain, names] : intents) spare += names.size() - 1;
  std::vector<std::string> possible;
  for (const auto& [domain, names] : intents) {
    if (spare - (names.size() - 1) >= kIntentTimesteps.size()) possible.push_back(domain);
  }
  if (intents.size() < kFewestDomains || possible.empty()) {
    throw InputError(
        "the corpus is too small for data.timestep: it has {} domains and {} intents. The schedule "
        "needs {} domains; it holds out one of them, and {} intents of the others, which each keep "
        "one",
        intents.size(), spare + intents.size(), kFewestDomains, kIntentTimesteps.size());
  }
  return possible[random.below(possible.size())];
}

}  // namespace

std::vector<Addition> draw_schedule(const IntentsByDomain& intents, int trial) {
  Random random = Random(trial).fork("schedule");
  const std::string held_out = draw_domain(intents, random);
  std::vector<Addition> schedule;
  std::vector<Addition> others;
  std::map<std::string, size_t> left;
  for (const auto& [domain, names] : intents) {
    left[domain] = names.size();
    for (const std::string& name : names)
      (domain == held_out ? schedule : others).push_back({domain, name, kDomainTimestep});
  }
  random.shuffle(others);
  auto other = others.begin();
  for (const int timestep : kIntentTimesteps) {
    while (left[other->domain] == 1) ++other;
    --left[other->domain];
    schedule.push_back({other->domain, other->intent, timestep});
    ++other;
  }
  std::ranges::stable_sort(schedule, {}, &Addition::timestep);
  return schedule;
}

Timestep::Timestep(std::span<const Addition> schedule, int timestep) {
  for (const Addition& addition : schedule) {
    if (addition.timestep <= timestep) continue;
    later_intents_[addition.domain].insert(addition.intent);
    if (addition.timestep == kDomainTimestep) later_domains_.insert(addition.domain);
  }
}

bool Timestep::has(const std::string& domain, const std::string& intent) const {
  const auto later = later_intents_.find(domain);
  return later == later_intents_.end() ||
         (!later_domains_.contains(domain) && !later->second.contains(intent));
}

}  // namespace modex
