#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "data/split.h"
#include "text/entity_rules.h"
#include "text/utterance.h"

namespace modex {

/// A row as a reader found it. Its domain may be empty.
struct SourceRow {
  Utterance utterance;
  std::optional<Split> split;
  /// In the layout of a published corpus, whose spacing and splits are left as they are.
  bool published = false;
  /// Of the slots that were given a value other than their words.
  EntityRules synonyms;
};

/// May throw an InputError, which the reader logs as the row's problem.
using SourceSink = std::function<void(SourceRow)>;
/// The same for a rule, or a part of one.
using RuleSink = std::function<void(EntityRule)>;

/// Checks a row, and brings it to the form in which it is stored: composed accents, no space at
/// the ends, a space for each line break, and slots in order. Slots move with their words.
void tidy_row(SourceRow& row);
/// The same for a rule. It drops blank entries, and refuses a pattern that cannot be used.
void tidy_rule(EntityRule& rule);
/// The same for a text alone.
std::string tidy_text(std::string_view text);

/// Composed and without the space around it. Throws an InputError if it cannot be a label.
std::string tidy_label(std::string_view label);

/// A split by any of its usual names.
std::optional<Split> split_of_word(std::string_view word);
/// The same for a field: nothing if it is blank, and an InputError if it names none.
std::optional<Split> split_of_field(std::string_view field);

/// Equal for texts that differ only in case and spacing. Splits follow it, so it must not change.
uint64_t text_key(std::string_view text);

}  // namespace modex
