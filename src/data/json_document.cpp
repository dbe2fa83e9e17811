#include "data/json_document.h"

#include <algorithm>
#include <tuple>

#include "core/format.h"

namespace modex {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

/// Where the value or key at `begin` ends, in text that is known to be JSON.
size_t end_of_value(std::string_view text, size_t begin) {
  if (text.find_first_of("\"[{", begin) != begin)
    return std::min(text.find_first_of(",]} \t\r\n", begin), text.size());
  int depth = 0;
  size_t at = begin;
  do {
    if (text[at] == '"') {
      for (++at; text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    } else if (text[at] == '[' || text[at] == '{') {
      ++depth;
    } else if (text[at] == ']' || text[at] == '}') {
      --depth;
    }
    ++at;
  } while (depth > 0);
  return at;
}

int64_t line_ends_in(std::string_view text) { return std::ranges::count(text, '\n'); }

void check_syntax(const std::string& text, TextReader& file) {
  const auto first_line = 1 + line_ends_in(text.substr(0, text.find_first_not_of(kJsonSpace)));
  file.attempt(first_line, [&] { check_json_shape(text, kDeepestRow, kMostRowFields); });
  if (Json::accept(text)) return;
  try {
    std::ignore = Json::parse(text);  // For its account of the fault.
  } catch (const Json::parse_error& error) {
    const std::string problem = json_problem(error);
    file.stop(
        1 + line_ends_in(std::string_view(text).substr(0, std::min(error.byte, text.size()) - 1)),
        "the JSON cannot be read: " + problem.substr(problem.find(": ") + 2));
  } catch (const Json::exception& error) {
    file.stop(0, "the JSON cannot be read: " + json_problem(error));
  }
}

}  // namespace

std::vector<JsonPart> JsonPart::parts() const {
  std::vector<JsonPart> found;
  if (!is_array() && !is_object()) return found;
  const auto next_from = [&](size_t at) { return text.find_first_not_of(",: \t\r\n", at); };
  int64_t current = line;
  for (size_t at = next_from(1), counted = 0; at + 1 < text.size();) {
    JsonPart part;
    if (is_object()) {
      const size_t end = end_of_value(text, at);
      part.key = Json::parse(text.substr(at, end - at)).get<std::string>();
      at = next_from(end);
    }
    current += line_ends_in(text.substr(counted, at - counted));
    counted = at;
    part.text = text.substr(at, end_of_value(text, at) - at);
    part.line = current;
    if (!found.empty() && found.back().line == current) part.item = found.size() + 1;
    at = next_from(at + part.text.size());
    found.push_back(std::move(part));
  }
  return found;
}

JsonDocument::JsonDocument(TextReader& file) : file_(&file), text_(file.rest(kLargestJson)) {
  check_syntax(text_, file);
  const std::string_view text = text_;
  const size_t begin = text.find_first_not_of(kJsonSpace);
  root_ = {text.substr(begin, text.find_last_not_of(kJsonSpace) + 1 - begin),
           1 + line_ends_in(text.substr(0, begin))};
}

void JsonDocument::for_each(const JsonPart& array,
                            const std::function<void(const Json&, int64_t)>& read) const {
  if (array.text.empty() || array.text == "null") return;
  if (!array.is_array())
    return file_->reject(array.line, format_text("'{}' must be a list", excerpt_of(array.key)));
  for (const JsonPart& part : array.parts()) {
    file_->attempt(part.line, [&] {
      try {
        read(part.value(), part.line);
      } catch (const LimitError&) {
        throw;
      } catch (const InputError& error) {
        if (part.item == 0) throw;
        throw InputError("item {}: {}", part.item, error.what());
      } catch (const Json::exception& error) {
        throw InputError("{} is not as expected: {}", excerpt_of(part.value().dump(), 60),
                         json_problem(error));
      }
    });
  }
}

void JsonDocument::for_each_row(const JsonPart& array,
                                const std::function<void(const Json&, int64_t)>& read) const {
  for (const JsonPart& part : array.parts()) {
    if (part.text.size() <= kLongestLine) continue;
    file_->stop(part.line,
                format_text("the row is longer than the limit of {} bytes", kLongestLine));
  }
  for_each(array, read);
}

JsonPart JsonDocument::field(const JsonPart& object, std::string_view key) const {
  JsonPart found;
  for (const JsonPart& part : object.parts()) {
    if (part.key != key) continue;
    if (!found.text.empty()) file_->reject(part.line, format_text("'{}' is given twice", key));
    found = part;
  }
  return found;
}

}  // namespace modex
