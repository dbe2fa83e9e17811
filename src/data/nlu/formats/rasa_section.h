#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/nlu/source_row.h"
#include "data/text_reader.h"

namespace modex {

/// An intent, synonym, lookup or regex with its examples, in Rasa's YAML or Markdown.
class RasaSection {
 public:
  static constexpr auto kKinds = name_list("intent", "synonym", "lookup", "regex");

  RasaSection(TextReader& text, const SourceSink& rows, const RuleSink& rules)
      : text_(&text), rows_(&rows), rules_(&rules) {}

  /// `kind` is one of `kKinds`.
  void start(std::string_view kind, const std::string& name, const std::string& domain = "");
  void add(std::string_view example, int64_t line);
  /// What a lookup gives in place of its phrases.
  void pass_over_file(std::string_view path, int64_t line);

  bool is_intent() const { return !rule_; }
  bool is_lookup() const { return rule_ && rule_->kind == RuleKind::kLookup; }

 private:
  TextReader* text_;
  const SourceSink* rows_;
  const RuleSink* rules_;
  std::string intent_;
  std::string domain_;
  std::optional<EntityRule> rule_;
};

}  // namespace modex
