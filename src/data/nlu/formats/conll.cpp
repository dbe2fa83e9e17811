#include <map>

#include "core/format.h"
#include "data/nlu/formats/bio.h"
#include "data/nlu/formats/readers.h"
#include "text/unicode.h"

namespace modex {
namespace {

std::vector<std::string> columns_of(std::string_view line) {
  if (line.find('\t') == std::string_view::npos) return spaced_tokens(line);
  std::vector<std::string> columns;
  for (size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = line.find('\t', begin);
    const std::string_view column = trim_blanks(line.substr(begin, end - begin));
    if (!column.empty()) columns.emplace_back(column);
  }
  return columns;
}

class ConllReader {
 public:
  ConllReader(TextReader& text, const SourceSink& sink) : text_(&text), sink_(&sink) {}

  void read(const TextLine& line) {
    const std::string_view content = trim_blanks(line.text);
    if (content.empty()) {
      end_block();
      return;
    }
    if (content.starts_with("-DOCSTART-")) return;
    const std::vector<std::string> columns = columns_of(content);
    const bool tagged = columns.size() > 1 && is_bio_tag(columns.back());
    // A token may start with # too.
    const bool token = tagged && (columns.size() == 2 || content.starts_with("#\t"));
    if (content.starts_with('#') && !token) {
      read_comment(content.substr(1), line.number);
    } else if (tagged) {
      read_token(columns, line.number);
    } else {
      text_->reject(line.number, "the line must have a token, and last a tag: O, B-name or I-name");
      sentence_.broken = true;
    }
    sentence_.bytes += content.size();
    if (sentence_.bytes > kLongestLine) {
      text_->stop(line.number,
                  format_text("the sentence is longer than the limit of {} bytes", kLongestLine));
    }
  }

  void finish() {
    if (has_tokens() || sentence_.comments.contains("intent")) end_sentence();
  }

 private:
  struct Sentence {
    std::map<std::string, std::string> comments;
    std::vector<std::string> tokens;
    std::vector<std::string> tags;
    int64_t line = 0;
    size_t bytes = 0;
    bool numbered = false;
    bool broken = false;
  };

  bool has_tokens() const { return !sentence_.tokens.empty() || sentence_.broken; }

  void read_comment(std::string_view comment, int64_t line) {
    const size_t mark = comment.find_first_of("=:");
    if (mark == std::string_view::npos) return;
    const std::string key = ascii_lower(trim_blanks(comment.substr(0, mark)));
    if (key != "intent" && key != "domain" && key != "split" && key != "text") return;
    if (sentence_.comments.contains(key)) end_sentence();
    if (sentence_.line == 0) sentence_.line = line;
    sentence_.comments[key] = trim_blanks(comment.substr(mark + 1));
  }

  void read_token(const std::vector<std::string>& columns, int64_t line) {
    if (sentence_.line == 0) sentence_.line = line;
    if (sentence_.tokens.empty())
      sentence_.numbered = columns.size() > 2 && (columns[0] == "0" || columns[0] == "1");
    const bool numbered = sentence_.numbered && columns.size() > 2 &&
                          columns[0].find_first_not_of("0123456789") == std::string::npos;
    sentence_.tokens.push_back(columns[numbered ? 1 : 0]);
    sentence_.tags.push_back(columns.back());
  }

  // Comments that stand apart, and name no intent or text, hold for all that follows.
  void end_block() {
    if (has_tokens()) {
      end_sentence();
    } else if (!sentence_.comments.contains("intent") && !sentence_.comments.contains("text")) {
      for (const auto& [key, value] : sentence_.comments) defaults_[key] = value;
      sentence_ = {};
    }
  }

  void end_sentence() {
    if (!sentence_.broken) text_->attempt(sentence_.line, [&] { (*sink_)(row()); });
    sentence_ = {};
  }

  SourceRow row() {
    auto& comments = sentence_.comments;
    comments.insert(defaults_.begin(), defaults_.end());
    if (sentence_.tokens.empty()) throw InputError("no tokens follow the comment");
    if (!comments.contains("intent"))
      throw InputError("the sentence has no intent; put a line '# intent = name' above it");
    Annotation joined = join_tagged(sentence_.tokens, sentence_.tags, *text_, sentence_.line);
    if (const std::string text = to_nfc(comments["text"]); !text.empty()) {
      if (auto slots = align(joined, text)) {
        joined = {text, std::move(*slots)};
      } else {
        text_->tally("the tokens differ from the text, and are used instead", sentence_.line);
      }
    }
    return {{joined.text, comments["domain"], comments["intent"], joined.slots},
            split_of_field(comments["split"])};
  }

  TextReader* text_;
  const SourceSink* sink_;
  Sentence sentence_;
  std::map<std::string, std::string> defaults_;
};

}  // namespace

void read_conll(TextReader& text, const SourceSink& sink) {
  ConllReader reader(text, sink);
  for (TextLine line; text.next(line);) reader.read(line);
  reader.finish();
}

}  // namespace modex
