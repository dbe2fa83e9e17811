#include "data/nlu/formats/exports.h"
#include "data/nlu/formats/json_rows.h"
#include "data/nlu/formats/rasa_section.h"

namespace modex {
namespace {

/// A synonym may be a number.
std::string phrase_in(const Json& value) {
  return value.is_number() ? value.dump() : value.get<std::string>();
}

}  // namespace

void read_rasa_json(const JsonDocument& document, const SourceSink& rows, const RuleSink& rules) {
  TextReader& file = document.file();
  const JsonPart data = document.field(document.root(), "rasa_nlu_data");
  JsonRows reader(file, OffsetUnit::kCodePoints);
  // The last two are from before Rasa NLU 0.10.
  for (const char* key : {"common_examples", "intent_examples", "entity_examples"}) {
    document.for_each_row(document.field(data, key), [&](Json row, int64_t line) {
      // Without a list of spans, brackets in the text would be read as slots.
      if (row.is_object()) row.emplace("entities", Json::array());
      rows(reader.read(row, line));
    });
  }
  reader.finish();

  RasaSection section(file, rows, rules);
  const auto read_section = [&](const char* key, const char* kind, const char* name,
                                const char* examples) {
    document.for_each(document.field(data, key), [&](const Json& item, int64_t line) {
      section.start(kind, phrase_in(item.at(name)));
      const Json& given = item.at(examples);
      if (section.is_lookup() && given.is_string())
        return section.pass_over_file(given.get<std::string>(), line);
      for (const Json& example : given) section.add(phrase_in(example), line);
    });
  };
  read_section("entity_synonyms", "synonym", "value", "synonyms");
  read_section("lookup_tables", "lookup", "name", "elements");
  read_section("regex_features", "regex", "name", "pattern");
}

}  // namespace modex
