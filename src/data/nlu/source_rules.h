#pragma once

#include <functional>
#include <map>
#include <span>

#include "data/nlu/domain_rules.h"
#include "data/nlu/source.h"
#include "text/entity_rules.h"

namespace modex {

/// Collects the synonyms, lookups and regexes of an import, and finds the domains that they are
/// for.
class SourceRules {
 public:
  using Rows = std::function<void(const RowSink&)>;

  /// One that stands by itself in a file.
  void add(const SourceFile& file, EntityRule rule);
  /// One that a row of this `LabelGroup` gives.
  void add(uint32_t group, EntityRule rule);
  /// Those of a store.
  void add(const RulesByDomain& rules);

  bool has_any_of(const SourceFile& file) const { return of_files_.contains(&file); }
  /// Call it once the groups have their domains. It warns of rules that the rows contradict.
  RulesByDomain assign(std::span<const LabelGroup> groups, const Rows& rows, ImportLog& log);

 private:
  void count(const EntityRule& rule);

  std::map<const SourceFile*, EntityRules> of_files_;
  std::map<uint32_t, EntityRules> of_groups_;
  RulesByDomain of_domains_;
  size_t entries_ = 0;
  size_t regexes_ = 0;
};

}  // namespace modex
