#include <algorithm>

#include "data/nlu/formats/rasa_section.h"
#include "data/nlu/formats/readers.h"
#include "text/unicode.h"

namespace modex {
namespace {

struct RasaHeading {
  std::string kind;
  std::string name;
};

/// As in "## intent:greet".
std::optional<RasaHeading> rasa_heading_in(std::string_view line) {
  line = trim_blanks(line);
  const size_t colon = line.find(':');
  if (!line.starts_with("##") || colon == std::string_view::npos) return std::nullopt;
  const size_t start = line.find_first_not_of('#');
  std::string kind = ascii_lower(trim_blanks(line.substr(start, colon - start)));
  if (std::ranges::count(RasaSection::kKinds, kind) == 0) return std::nullopt;
  return RasaHeading{std::move(kind), std::string(line.substr(colon + 1))};
}

class MarkdownReader {
 public:
  MarkdownReader(TextReader& text, const SourceSink& rows, const RuleSink& rules)
      : text_(&text), section_(text, rows, rules) {}

  void read(const TextLine& line) {
    const std::string uncommented = without_comments(line);
    const std::string_view content = trim_blanks(uncommented);
    if (tidy_text(content).empty()) return;
    if (content.starts_with("##")) return start(content);
    if (place_ == Place::kInBadSection) return;
    const bool is_item = content.find_first_of("-*+") == 0;
    if (content.starts_with('#') || (place_ == Place::kAboveSections && !is_item))
      return text_->tally("passed over text that is no example", line.number);
    if (place_ == Place::kAboveSections)
      throw InputError("the example has no heading such as '## intent:greet' above it");
    if (is_item) return section_.add(content.substr(1), line.number);
    if (!section_.is_lookup()) throw InputError("the example must start with '- '");
    section_.pass_over_file(content, line.number);
  }

  void finish() {
    if (comment_line_ > 0) text_->reject(comment_line_, "the comment is not closed with -->");
  }

 private:
  enum class Place : uint8_t { kAboveSections, kInSection, kInBadSection };

  void start(std::string_view line) {
    place_ = Place::kInBadSection;
    const std::optional<RasaHeading> heading = rasa_heading_in(line);
    if (!heading) {
      throw InputError(
          "the heading must be '## intent:NAME', or the same with synonym, lookup or regex");
    }
    section_.start(heading->kind, heading->name);
    place_ = Place::kInSection;
  }

  std::string without_comments(const TextLine& line) {
    std::string kept;
    for (std::string_view rest = line.text;;) {
      const std::string_view mark = comment_line_ > 0 ? "-->" : "<!--";
      const size_t found = rest.find(mark);
      if (comment_line_ == 0) kept += rest.substr(0, found);
      if (found == std::string_view::npos) return kept;
      rest.remove_prefix(found + mark.size());
      comment_line_ = comment_line_ > 0 ? 0 : line.number;
    }
  }

  TextReader* text_;
  RasaSection section_;
  Place place_ = Place::kAboveSections;
  /// Where the comment that is open began.
  int64_t comment_line_ = 0;
};

}  // namespace

bool starts_as_rasa_markdown(const std::deque<TextLine>& lines) {
  // A README shows such a heading in a block of code, and YAML may keep one as a comment.
  const auto is_other = [](const TextLine& line) {
    return line.text.starts_with("```") || line.text.starts_with("nlu:");
  };
  const auto is_heading = [](const TextLine& line) {
    return !line.text.starts_with("    ") && rasa_heading_in(line.text).has_value();
  };
  return std::ranges::any_of(lines, is_heading) && std::ranges::none_of(lines, is_other);
}

void read_rasa_markdown(TextReader& text, const SourceSink& rows, const RuleSink& rules) {
  MarkdownReader reader(text, rows, rules);
  for (TextLine line; text.next(line);) text.attempt(line.number, [&] { reader.read(line); });
  reader.finish();
}

}  // namespace modex
