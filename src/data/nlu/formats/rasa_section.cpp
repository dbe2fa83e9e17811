#include "data/nlu/formats/rasa_section.h"

#include "data/nlu/formats/markup.h"

namespace modex {

void RasaSection::start(std::string_view kind, const std::string& name, const std::string& domain) {
  intent_ = tidy_label(name);
  domain_ = domain;
  rule_.reset();
  if (intent_.empty()) throw InputError("the {} has no name", kind);
  const std::optional<RuleKind> of_rule = find_named<RuleKind>(kind);
  if (!of_rule) return;
  EntityRule rule{*of_rule};
  (of_rule == RuleKind::kSynonym ? rule.value : rule.entity) = intent_;
  // Even without examples, since that removes it in an update.
  (*rules_)(rule_.emplace(rule));
}

void RasaSection::add(std::string_view example, int64_t line) {
  if (tidy_text(example).empty()) return text_->tally("passed over an empty example", line);
  if (rule_) return (*rules_)({rule_->kind, rule_->entity, rule_->value, {std::string(example)}});
  const MarkedText marked = parse_rasa_markup(example);
  if (marked.plain_brackets) text_->tally(kPlainBracketsNote, line);
  if (marked.dropped_entity)
    text_->tally("of several entities on the same words, the first was kept", line);
  (*rows_)(
      {.utterance = {marked.text, domain_, intent_, marked.slots}, .synonyms = marked.synonyms});
}

void RasaSection::pass_over_file(std::string_view path, int64_t line) {
  text_->tally("warning: a lookup names a file, which is not read; list its phrases instead", line,
               excerpt_of(path, 60));
}

}  // namespace modex
