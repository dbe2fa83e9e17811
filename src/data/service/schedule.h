#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

// How a corpus grows over the timesteps: an intent, a domain, two intents, and two more.
namespace modex {

using IntentsByDomain = std::map<std::string, std::set<std::string>>;

/// An intent that timestep 0 holds out.
struct Addition {
  std::string domain;
  std::string intent;
  /// The first that has it.
  int timestep = 0;

  bool operator==(const Addition&) const = default;
  static auto fields(auto& self) { return std::tie(self.domain, self.intent, self.timestep); }
};

/// A trial's additions in time order, from the labels and the trial alone. Every other domain keeps
/// an intent. Throws an InputError if the corpus is too small for that.
std::vector<Addition> draw_schedule(const IntentsByDomain& intents, int trial);

/// The labels that one timestep has.
class Timestep {
 public:
  Timestep(std::span<const Addition> schedule, int timestep);
  bool has(const std::string& domain, const std::string& intent) const;

 private:
  IntentsByDomain later_intents_;
  /// Whole, with any intent that only dev or test has.
  std::set<std::string> later_domains_;
};

}  // namespace modex
