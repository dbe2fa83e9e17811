#include <algorithm>
#include <map>
#include <utility>

#include "core/format.h"
#include "data/nlu/formats/bio.h"
#include "data/nlu/formats/readers.h"
#include "text/unicode.h"

namespace modex {
namespace {

// Between tabs a cell may be empty, and must keep its place so that no other is taken for it.
std::vector<std::string> columns_of(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  if (trim_blanks(line).find('\t') == std::string_view::npos) return spaced_tokens(line);
  std::vector<std::string> columns;
  for (size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = line.find('\t', begin);
    columns.emplace_back(trim_blanks(line.substr(begin, end - begin)));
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
    if (sentence_.last_word.number > 0)
      reject_untagged(std::exchange(sentence_.last_word, {}).number);
    const std::vector<std::string> columns = columns_of(line.text);
    const bool tagged = columns.size() > 1 && is_bio_tag(columns.back());
    // A token may start with # too.
    const bool token = tagged && (std::ssize(columns) - std::ranges::count(columns, "") == 2 ||
                                  content.starts_with("#\t"));
    if (content.starts_with('#') && !token) {
      read_comment(content.substr(1), line.number);
    } else if (tagged) {
      if (sentence_.line == 0) sentence_.line = line.number;
      sentence_.tokens.push_back(
          {columns, line.number, content.find('\t') != std::string_view::npos});
    } else if (columns.size() == 1 && !is_bio_tag(content) && has_tokens() &&
               !sentence_.comments.contains("intent")) {
      sentence_.last_word = line;
    } else {
      reject_untagged(line.number);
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
  struct TokenLine {
    std::vector<std::string> columns;
    int64_t line = 0;
    bool tabbed = false;
  };
  struct Sentence {
    std::map<std::string, std::string> comments;
    std::vector<TokenLine> tokens;
    /// A line of one word, which is the intent if the sentence ends there, as in MixATIS.
    TextLine last_word;
    int64_t line = 0;
    size_t bytes = 0;
    bool broken = false;
  };

  bool has_tokens() const { return !sentence_.tokens.empty() || sentence_.broken; }

  void reject_untagged(int64_t line) {
    text_->reject(line, "the line must have a token, and last a tag: O, B-name or I-name");
    sentence_.broken = true;
  }

  void read_comment(std::string_view comment, int64_t line) {
    const size_t mark = comment.find_first_of("=:");
    if (mark == std::string_view::npos) return;
    const std::string key = ascii_lower(trim_blanks(comment.substr(0, mark)));
    if (key != "intent" && key != "domain" && key != "split" && key != "text") return;
    if (sentence_.comments.contains(key)) end_sentence();
    if (sentence_.line == 0) sentence_.line = line;
    sentence_.comments[key] = trim_blanks(comment.substr(mark + 1));
  }

  bool is_numbered(size_t width) const {
    const auto has_number = [](const TokenLine& token) {
      return token.columns[0].find_first_not_of("0123456789.-") == std::string::npos;
    };
    const std::string& first = sentence_.tokens[0].columns[0];
    return width > 2 && (first == "0" || first == "1") &&
           std::ranges::all_of(sentence_.tokens, has_number);
  }

  // Which column has the tokens shows only once the sentence is whole.
  std::vector<std::string> checked_tokens() {
    if (sentence_.tokens.empty()) return {};
    size_t width = 0;
    for (const TokenLine& token : sentence_.tokens) width = std::max(width, token.columns.size());
    const bool numbered = is_numbered(width);
    std::vector<std::string> tokens;
    for (const auto& [columns, line, tabbed] : sentence_.tokens) {
      tokens.push_back(columns[numbered ? 1 : 0]);
      // Extra tabs may only line the tags up.
      const bool shifted = columns.size() != width && (numbered || !tabbed);
      if (!tokens.back().empty() && !shifted) continue;
      sentence_.broken = true;
      text_->reject(
          line, shifted ? format_text("the line has {} columns, but another of its sentence has {}",
                                      columns.size(), width)
                        : "the token is empty");
    }
    return tokens;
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
    const std::vector<std::string> tokens = checked_tokens();
    if (!sentence_.broken) text_->attempt(sentence_.line, [&] { (*sink_)(row(tokens)); });
    sentence_ = {};
  }

  SourceRow row(const std::vector<std::string>& tokens) {
    auto& comments = sentence_.comments;
    comments.insert(defaults_.begin(), defaults_.end());
    if (const TextLine& last = sentence_.last_word; last.number > 0) {
      comments["intent"] = last.text;
      text_->tally("took a sentence's last line as its intent", last.number,
                   excerpt_of(last.text, 40));
    }
    if (sentence_.tokens.empty()) throw InputError("no tokens follow the comment");
    if (!comments.contains("intent"))
      throw InputError("the sentence has no intent; put a line '# intent = name' above it");
    std::vector<std::string> tags;
    tags.reserve(tokens.size());
    for (const TokenLine& token : sentence_.tokens) tags.push_back(token.columns.back());
    Annotation joined = join_tagged(tokens, tags, *text_, sentence_.line);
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
