#include "config/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/files.h"
#include "core/format.h"
#include "core/limits.h"
#include "text/line_reader.h"

namespace modex {
namespace {

constexpr std::string_view kTooLarge = "the file is too large once its aliases are expanded";

[[noreturn]] void refuse(const YAML::Mark& mark, std::string_view what, size_t limit) {
  throw YAML::ParserException(mark, format_text("{} the limit of {}", what, limit));
}

// yaml-cpp reads ahead, and keeps every token, for as long as a bracket is open.
void check_open_brackets(const std::string& text) {
  constexpr int kMostOpen = 10'000;  // Not the limit on nesting: these may be within texts.
  YAML::Mark mark;
  int open = 0;
  for (const char c : text) {
    if (c == '\n') ++mark.line;
    if ((c == ']' || c == '}') && open > 0) --open;
    if ((c == '[' || c == '{') && ++open > kMostOpen)
      refuse(mark, "the nesting is deeper than", kDeepestYaml);
  }
}

/// Measures a file as if its aliases were written out, before any node is built.
class Gauge final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    constexpr size_t kMostDocuments = 1000;
    if (++documents_ > kMostDocuments)
      refuse(mark, "there are more documents than", kMostDocuments);
    anchored_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(mark, anchor, 0);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    open(mark, anchor, value.size());
    close();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, 0);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, 0);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      throw YAML::ParserException(mark, "the alias stands for something that holds it");
    const Size size = found->second;
    aliased_.add(size);
    if (aliased_.nodes > kMostAliasedNodes)
      refuse(mark, format_text("{}: more values than", kTooLarge), kMostAliasedNodes);
    if (aliased_.bytes > kMostAliasedBytes)
      refuse(mark, format_text("{}: more bytes than", kTooLarge), kMostAliasedBytes);
    if (open_.size() + size.depth > kDeepestYaml)
      refuse(mark, "the nesting is deeper than", kDeepestYaml);
    if (!open_.empty()) open_.back().size.add(size);
  }

 private:
  struct Size {
    size_t nodes = 0;
    size_t bytes = 0;
    size_t depth = 0;

    void add(const Size& child) {
      nodes += child.nodes;
      bytes += child.bytes;
      depth = std::max(depth, child.depth + 1);
    }
  };
  struct Open {
    YAML::anchor_t anchor;
    Size size;
  };

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, size_t bytes) {
    if (open_.size() > kDeepestYaml) refuse(mark, "the nesting is deeper than", kDeepestYaml);
    if (++nodes_ > kMostYamlNodes) refuse(mark, "there are more values than", kMostYamlNodes);
    open_.push_back({anchor, {.nodes = 1, .bytes = bytes}});
  }
  void close() {
    const Open closed = open_.back();
    open_.pop_back();
    if (closed.anchor != YAML::NullAnchor) anchored_[closed.anchor] = closed.size;
    if (!open_.empty()) open_.back().size.add(closed.size);
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Size> anchored_;
  Size aliased_;
  size_t nodes_ = 0;
  size_t documents_ = 0;
};

}  // namespace

std::vector<YAML::Node> parse_yaml(const std::string& text) {
  check_open_brackets(text);
  std::istringstream input(text);
  YAML::Parser parser(input);
  for (Gauge gauge; parser.HandleNextDocument(gauge);) {
  }
  return YAML::LoadAll(text);
}

YAML::Node load_yaml_file(const fs::path& file) {
  std::ifstream input = open_input(file);
  std::string text;
  LineReader lines(input);
  for (TextLine line; lines.next(line);) {
    if (line.fault != TextLine::Fault::kNone)
      throw InputError("{}:{}: {}", file.string(), line.number, lines.problem_of(line));
    // No line end follows the last, so that an error at the end is on a line that the file has.
    text += line.number == 1 ? line.text : '\n' + line.text;
    if (text.size() > kLargestYaml)
      throw InputError("{} is larger than the limit of {} bytes", file.string(), kLargestYaml);
  }
  const std::vector<YAML::Node> documents = parse_yaml(text);
  return documents.empty() ? YAML::Node() : documents.front();
}

}  // namespace modex
