#pragma once

#include <map>
#include <set>
#include <vector>

#include "data/nlu/domain_rules.h"
#include "data/nlu/made_splits.h"
#include "data/nlu/source.h"
#include "data/nlu/source_files.h"
#include "data/nlu/source_rules.h"
#include "data/nlu/spool.h"

namespace modex {

/// Reads files of any format, and gives their good rows the domains and splits that they lack.
class SourceImport {
 public:
  /// Bad rows go to the log. The rows wait on disk, in the folder of `beside`.
  SourceImport(std::vector<SourceFile> files, DomainRules rules, SourceOptions options,
               const fs::path& beside);

  const ImportLog& log() const { return log_; }
  /// Whether every row named its domain, so that the rules did not matter.
  bool named_domains() const { return named_domains_; }
  const std::map<std::string, MadeSplits>& made_splits() const { return made_splits_; }
  const RulesByDomain& entity_rules() const { return entity_rules_; }
  /// In the order of the files.
  void for_each(const RowSink& sink);

 private:
  void read_mapping(DomainRules& rules);
  void read(const SourceFile& file);
  void read_seq_folder(const SourceFile& file, const SourceSink& sink);
  void read_text(const SourceFile& file, const SourceSink& sink, const RuleSink& rules);
  void add(const SourceFile& file, const SourceRow& row);
  void check_label_counts();
  void complete(const DomainRules& rules);
  void complete_splits(std::span<const Domain> known);

  std::vector<SourceFile> files_;
  SourceOptions options_;
  ImportLog log_;
  RowSpool spool_;
  std::vector<RowEntry> rows_;
  std::vector<LabelGroup> groups_;
  /// Of the file that is being read.
  std::map<std::pair<std::string, std::string>, uint32_t> group_numbers_;
  std::set<std::string> domains_;
  std::set<std::string> intents_;
  std::set<std::string> split_by_name_;
  /// By domain, with those of the stores that are merged.
  std::map<std::string, MadeSplits> made_splits_;
  SourceRules source_rules_;
  RulesByDomain entity_rules_;
  bool domain_fields_ = false;
  bool named_domains_ = true;
  bool too_many_labels_ = false;
};

}  // namespace modex
