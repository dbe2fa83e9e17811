#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "data/nlu/domain_rules.h"

namespace modex {

/// Places rows that name no domain among the domains of a model.
class KnownDomains {
 public:
  KnownDomains(std::span<const Domain> known, std::span<const LabelGroup> groups);

  /// The model's domain of this name, in any case, or else nothing.
  std::string matching(const std::string& name) const;
  /// Empty if the model says nothing of the group. It logs a group that fits several domains.
  std::string domain_for(const LabelGroup& group, ImportLog& log);
  /// Whether a file has only intents that the model knows, from several of its domains.
  bool is_mixed(const SourceFile& file) { return files_[&file].is_mixed(); }
  /// Whether most of the model's intents start with their domain's name.
  bool follow_prefixes() const { return prefixed_ > 0; }

 private:
  /// What the model knows of a file's intents.
  struct FileIntents {
    bool is_mixed() const { return unknown == 0 && by_domain.size() > 1; }

    /// Those that one domain alone has.
    std::map<std::string, std::set<std::string>> by_domain;
    int known = 0;
    /// Known neither by name nor by prefix.
    int unknown = 0;
    /// How many more of the known ones are in the domain of the file's name than are not.
    int at_home = 0;
  };

  std::string named_by(const SourceFile& file) const;
  bool is_new_domain(const SourceFile& file);

  std::map<std::string, std::string> by_name_;
  std::map<std::string, std::set<std::string>> of_intent_;
  std::map<std::string, size_t> sizes_;
  std::map<const SourceFile*, FileIntents> files_;
  int prefixed_ = 0;
};

/// A message, if `data` has domains that are not `known` although most of their intents are, as
/// when it was imported by other rules than the model's data. Otherwise it is empty.
std::string renamed_domains(std::span<const Domain> known, std::span<const Domain> data);

}  // namespace modex
