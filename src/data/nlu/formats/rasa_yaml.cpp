#include <algorithm>
#include <map>
#include <sstream>

#include "config/yaml.h"
#include "data/nlu/formats/rasa_section.h"
#include "data/nlu/formats/readers.h"
#include "text/unicode.h"

namespace modex {
namespace {

int64_t line_of(const YAML::Node& node) { return std::max(node.Mark().line + 1, 1); }

bool has_key(const std::string& yaml, std::string_view key) {
  std::istringstream lines(yaml);
  for (std::string line; std::getline(lines, line);) {
    std::erase_if(line, [](char c) { return c == ' ' || c == '"' || c == '\''; });
    if (line.starts_with(key)) return true;
  }
  return false;
}

// yaml-cpp keeps both values of a key that is given twice, and would find only the first.
std::map<std::string, YAML::Node> entries_of(const YAML::Node& map) {
  std::map<std::string, YAML::Node> entries;
  for (const auto& entry : map) {
    if (!entries.emplace(entry.first.Scalar(), entry.second).second) {
      throw InputError("'{}' is given twice; is a '-' missing before it?",
                       excerpt_of(entry.first.Scalar()));
    }
  }
  return entries;
}

// Outside quotes and blocks, " #" starts a comment, and a deeper "- " only continues the text.
// `source` is the YAML from the start of the plain scalar `value`.
bool is_as_written(std::string_view source, std::string_view value) {
  for (bool first = true; !source.empty(); first = false) {
    const std::string_view whole = source.substr(0, source.find('\n'));
    const std::string_view line = trim_blanks(whole);
    if (!first && line.starts_with('-')) return false;
    if (line.starts_with(value)) return !trim_blanks(line.substr(value.size())).starts_with('#');
    if (!value.starts_with(line)) return false;
    value.remove_prefix(std::min(value.find_first_not_of(" \n", line.size()), value.size()));
    source.remove_prefix(std::min(whole.size() + 1, source.size()));
  }
  return false;
}

class RasaReader {
 public:
  RasaReader(TextReader& text, const std::string& yaml, const SourceSink& rows,
             const RuleSink& rules)
      : text_(&text), yaml_(&yaml), section_(text, rows, rules) {}

  /// False for the `nlu` of endpoints.yml, which names a server.
  bool read_section(const YAML::Node& items) {
    if (items.IsMap() && items["url"]) return false;
    if (!items.IsSequence()) {
      if (!items.IsNull())
        text_->reject(line_of(items), "'nlu' must be a list of '- intent:' items");
      return !items.IsNull();
    }
    for (const YAML::Node& item : items) text_->attempt(line_of(item), [&] { read_item(item); });
    return true;
  }

 private:
  void read_item(const YAML::Node& item) {
    if (!item.IsMap()) throw InputError("the item must have 'intent' and 'examples'");
    auto entries = entries_of(item);
    const auto is_given = [&](std::string_view kind) {
      return entries.contains(std::string(kind));
    };
    const auto* kind = std::ranges::find_if(RasaSection::kKinds, is_given);
    if (kind == RasaSection::kKinds.end())
      throw InputError("the item is none of intent, synonym, regex and lookup");
    if (std::ranges::count_if(RasaSection::kKinds, is_given) > 1)
      throw InputError(
          "the item is several of intent, synonym, regex and lookup; is a '-' missing?");
    const std::string name = entries[std::string(*kind)].Scalar();
    const YAML::Node metadata = entries["metadata"];
    section_.start(*kind, name, metadata.IsMap() ? entries_of(metadata)["domain"].Scalar() : "");
    if (!entries.contains("examples"))
      throw InputError("the {} '{}' has no 'examples'", *kind, name);
    const YAML::Node examples = entries["examples"];
    if (examples.IsMap()) throw InputError("the examples of '{}' must each start with '-'", name);
    if (examples.IsSequence()) {
      for (const YAML::Node& example : examples)
        text_->attempt(line_of(example), [&] { read_listed(example); });
    } else if (!examples.Scalar().empty()) {
      read_block(examples);
    } else if (section_.is_intent()) {
      text_->tally("passed over an intent without examples", line_of(item));
    }
  }

  bool is_written_null(const YAML::Node& node) const {
    const size_t position = std::min<size_t>(node.Mark().pos, yaml_->size());
    const std::string start = ascii_lower(yaml_->substr(position, 4));
    return start == "null" || start.starts_with('~');
  }

  void read_listed(const YAML::Node& example) {
    if (example.IsNull() && !is_written_null(example)) return section_.add("", line_of(example));
    const YAML::Node text = example.IsMap() ? entries_of(example)["text"] : example;
    if (!text.IsScalar())
      throw InputError("the example must have a 'text'; for plain examples, write 'examples: |'");
    const size_t position = std::min<size_t>(text.Mark().pos, yaml_->size());
    if (text.Tag() != "!" &&
        !is_as_written(std::string_view(*yaml_).substr(position), text.Scalar())) {
      throw InputError(
          "YAML cuts this example short or joins it to the next, and reads '{}'; write '{}: |'",
          excerpt_of(text.Scalar(), 60), example.IsMap() ? "text" : "examples");
    }
    section_.add(text.Scalar(), line_of(example));
  }

  void read_block(const YAML::Node& block) {
    const size_t position = block.Mark().pos;
    const char style = position < yaml_->size() ? (*yaml_)[position] : '|';
    if (style == '>') throw InputError("'examples: >' joins the examples; write 'examples: |'");
    int64_t number = line_of(block);
    std::istringstream lines(block.Scalar());
    for (std::string line; std::getline(lines, line);) {
      if (style != '"' && style != '\'') ++number;
      const std::string_view content = trim_blanks(line);
      if (content.empty() || content.starts_with('#')) continue;
      text_->attempt(number, [&] {
        if (!content.starts_with('-')) throw InputError("the example must start with '- '");
        section_.add(content.substr(1), number);
      });
    }
  }

  TextReader* text_;
  const std::string* yaml_;
  RasaSection section_;
};

}  // namespace

bool read_rasa_yaml(TextReader& text, const SourceSink& rows, const RuleSink& rules) {
  const std::string yaml = text.rest(kLargestYaml);
  if (!has_key(yaml, "nlu:")) {
    if (has_key(yaml, "-intent:") && has_key(yaml, "examples:"))
      throw InputError("the file has intents and examples, but no 'nlu:' above them");
    return false;
  }
  bool found = false;
  try {
    RasaReader reader(text, yaml, rows, rules);
    for (const YAML::Node& document : parse_yaml(yaml)) {
      if (!document.IsMap()) continue;
      for (const auto& entry : document) {
        if (entry.first.Scalar() == "nlu") found |= reader.read_section(entry.second);
      }
    }
  } catch (const YAML::Exception& error) {
    text.stop(std::max(error.mark.line + 1, 1), "the YAML cannot be read: " + error.msg);
  }
  return found;
}

}  // namespace modex
