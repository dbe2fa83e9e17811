#pragma once

#include <map>
#include <span>
#include <string>

#include "data/import_log.h"
#include "data/nlu/source_files.h"
#include "text/domain.h"

namespace modex {

/// The rows of one file that have the same labels.
struct LabelGroup {
  const SourceFile* file = nullptr;
  /// Empty if the rows name none.
  std::string domain;
  std::string intent;
  /// All are given to dev or test.
  bool held_out = true;
};

/// How rows that name no domain get one.
struct DomainRules {
  /// "file", "prefix", the path of `mapping`, or empty to detect the rule.
  std::string choice;
  std::map<std::string, std::string> mapping;
  /// A model's domains.
  std::span<const Domain> known;
  /// Whether the folders that sources are, or are in, tell them apart.
  bool several_sources = false;
  /// As in SourceOptions.
  std::string domain;
  bool guesses_new_domains = true;
};

/// Gives every group a domain, and notes by which rule. docs/data.md has the rules.
void assign_domains(std::span<LabelGroup> groups, const DomainRules& rules, ImportLog& log);

}  // namespace modex
