#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "data/domain_rules.h"

namespace modex {

/// Places rows that name no domain among the domains of a model.
class KnownDomains {
 public:
  KnownDomains(std::span<const Domain> known, std::span<const LabelGroup> groups);

  /// The model's domain of this name, in any case, or else nothing.
  std::string matching(const std::string& name) const;
  /// Empty if the model says nothing of the group. It logs a group that fits several domains.
  std::string domain_for(const LabelGroup& group, ImportLog& log);
  /// Whether most of the model's intents start with their domain's name.
  bool follow_prefixes() const { return prefixed_ > 0; }

 private:
  std::string named_by(const SourceFile& file) const;

  std::map<std::string, std::string> by_name_;
  std::map<std::string, std::set<std::string>> of_intent_;
  std::map<const SourceFile*, std::set<std::string>> of_file_;
  /// How many more of a file's known intents are in the domain of its name than are not.
  std::map<const SourceFile*, int> at_home_;
  int prefixed_ = 0;
};

}  // namespace modex
