// LUIS, and CLU, which replaced it.

#include <algorithm>

#include "core/format.h"
#include "data/nlu/formats/exports.h"
#include "data/nlu/formats/spans.h"

namespace modex {
namespace {

/// A list that may be absent or null.
const Json& list_in(const Json& object, const char* key) {
  static const Json kEmpty = Json::array();
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return kEmpty;
  if (!found->is_array()) throw InputError("'{}' must be a list", key);
  return *found;
}

std::string string_at(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}

/// An item of a list entity is found as a lookup's phrases are, and gives them its value.
void add_list_item(const std::string& entity, const std::string& value,
                   const std::vector<std::string>& phrases, const RuleSink& rules) {
  rules({RuleKind::kLookup, entity, "", phrases});
  rules({RuleKind::kSynonym, entity, value, phrases});
}

SourceRow azure_row(const Json& utterance, const Json& spans, TextReader& file, int64_t line,
                    OffsetUnit unit) {
  SourceRow row = with_slots(string_at(utterance, "text"), spans, file, line, unit);
  row.utterance.intent = string_at(utterance, "intent");
  return row;
}

// Slots do not nest, so the innermost are kept. They are named as LUIS's hierarchies once were.
void add_innermost(const Json& entities, const std::string& parents, std::vector<Json>& spans,
                   TextReader& file, int64_t line) {
  for (const Json& entity : entities) {
    const std::string name = parents + string_at(entity, "entity");
    if (const Json& children = list_in(entity, "children"); !children.empty()) {
      file.tally("kept the children of an entity, as PARENT::CHILD, and not the entity", line);
      add_innermost(children, name + "::", spans, file, line);
    } else {
      spans.emplace_back(entity)["entity"] = name;
    }
  }
}

// Before version 7, a composite entity was listed beside those within it.
Json without_composites(std::vector<Json> spans, TextReader& file, int64_t line) {
  const auto start = [](const Json& span) { return span.at("startPos").get<double>(); };
  const auto end = [](const Json& span) { return span.at("endPos").get<double>(); };
  std::ranges::stable_sort(spans, {},
                           [&](const Json& span) { return std::pair(end(span), -start(span)); });
  Json kept = Json::array();
  for (Json& span : spans) {
    if (kept.empty() || start(kept.back()) < start(span)) {
      kept.push_back(std::move(span));
    } else {
      file.tally("left out an entity that has another within it", line,
                 excerpt_of(string_at(span, "entity"), 40));
    }
  }
  return kept;
}

void name_unused_luis_parts(const JsonDocument& document) {
  std::vector<std::string> unused;
  for (const char* key : {"prebuiltEntities", "bing_entities", "patterns", "patternAnyEntities",
                          "phraselists", "model_features", "regex_features"}) {
    if (!document.field(document.root(), key).parts().empty()) unused.emplace_back(key);
  }
  if (!unused.empty())
    document.file().remark("passed over what modex has no counterpart for: " + listing(unused));
}

void read_clu_entity(const Json& entity, TextReader& file, int64_t line, const RuleSink& rules) {
  const std::string name = string_at(entity, "category");
  const Json list = entity.value("list", Json());
  for (const Json& item : list_in(list, "sublists")) {
    for (const Json& language : list_in(item, "synonyms"))
      add_list_item(name, string_at(item, "listKey"), list_in(language, "values"), rules);
  }
  const Json regex = entity.value("regex", Json());
  for (const Json& expression : list_in(regex, "expressions"))
    rules({RuleKind::kRegex, name, "", {string_at(expression, "regexPattern")}});
  if (!list_in(entity, "prebuilts").empty())
    file.tally("passed over an entity's prebuilt components", line, excerpt_of(name, 40));
}

}  // namespace

void read_luis(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules) {
  TextReader& file = document.file();
  const auto field = [&](const char* key) { return document.field(document.root(), key); };
  document.for_each_row(field("utterances"), [&](const Json& utterance, int64_t line) {
    std::vector<Json> spans;
    add_innermost(list_in(utterance, "entities"), "", spans, file, line);
    rows(azure_row(utterance, without_composites(std::move(spans), file, line), file, line,
                   OffsetUnit::kAuto));
  });
  document.for_each(field("closedLists"), [&](const Json& list, int64_t /*line*/) {
    for (const Json& item : list_in(list, "subLists")) {
      std::vector<std::string> phrases = list_in(item, "list");
      phrases.push_back(string_at(item, "canonicalForm"));
      add_list_item(string_at(list, "name"), phrases.back(), phrases, rules);
    }
  });
  document.for_each(field("regex_entities"), [&](const Json& regex, int64_t /*line*/) {
    rules({RuleKind::kRegex, string_at(regex, "name"), "", {string_at(regex, "regexPattern")}});
  });
  name_unused_luis_parts(document);
}

void read_clu(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules) {
  TextReader& file = document.file();
  const JsonPart index_type = document.field(document.root(), "stringIndexType");
  const OffsetUnit unit =
      index_type.text == R"("Utf16CodeUnit")" ? OffsetUnit::kUtf16 : OffsetUnit::kAuto;
  const JsonPart assets = document.field(document.root(), "assets");
  document.for_each_row(document.field(assets, "utterances"), [&](const Json& given, int64_t line) {
    SourceRow row = azure_row(given, list_in(given, "entities"), file, line, unit);
    // A project that leaves the split to CLU marks every row Train.
    const Json dataset = given.value("dataset", Json());
    if (!dataset.is_null()) row.split = split_of_field(dataset.get<std::string>());
    if (row.split == Split::kTrain) row.split.reset();
    rows(std::move(row));
  });
  document.for_each(document.field(assets, "entities"), [&](const Json& entity, int64_t line) {
    read_clu_entity(entity, file, line, rules);
  });
}

}  // namespace modex
