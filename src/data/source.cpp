#include "data/source.h"

#include <algorithm>

#include "core/files.h"
#include "core/json.h"
#include "core/log.h"
#include "data/annotation.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr int64_t kProblemsShown = 10;

std::string text_field(const Json& row, const char* key) {
  if (!row.contains(key)) throw InputError("the field '{}' is missing", key);
  if (!row[key].is_string()) throw InputError("the field '{}' must be a string", key);
  std::string text = row[key];
  if (trim(decode_utf8(text)).empty()) throw InputError("the field '{}' is empty", key);
  return text;
}

std::string checked_label(std::string_view label) {
  std::string trimmed = encode_utf8(trim(decode_utf8(label)));
  if (std::ranges::any_of(trimmed, [](unsigned char c) { return c < ' '; })) {
    throw InputError("the label {} holds a control character", Json(trimmed).dump());
  }
  return trimmed;
}

std::string label_field(const Json& row, const char* key) {
  return checked_label(text_field(row, key));
}

Annotation annotation_field(const Json& row, const char* key) {
  Annotation annotation = parse_annotation(text_field(row, key));
  for (Slot& slot : annotation.slots) slot.name = checked_label(slot.name);
  return annotation;
}

// SLURP has a file per split: train, devel, test and train_synthetic.
std::optional<Split> split_in_name(const fs::path& file) {
  const std::string name = file.filename().string();
  return parse_split(name.substr(0, name.find_first_of("._- ")));
}

std::string_view likely_cause(const std::string& line) {
  if (line.starts_with('[')) return "; write an object per line, not a JSON array";
  return line.find('\r') < line.size() - 1 ? "; end lines with LF or CRLF, not CR alone" : "";
}

class RowReader {
 public:
  RowReader(const fs::path& file, const RowSink& sink)
      : file_split_(split_in_name(file)), sink_(&sink) {}

  void read(const std::string& line) {
    if (!is_valid_utf8(line)) throw InputError("the line is not UTF-8; save the file as UTF-8");
    const Json row = Json::parse(line, nullptr, false);
    if (!row.is_object()) throw InputError("the line is not one JSON object{}", likely_cause(line));
    if (row.contains("utt") || row.contains("annot_utt")) {
      read_massive(row);
    } else if (row.contains("sentence") || row.contains("sentence_annotation")) {
      read_slurp(row);
    } else {
      throw InputError("the row has neither 'utt' (MASSIVE's layout) nor 'sentence' (SLURP's)");
    }
  }

  int64_t reworded() const { return reworded_; }

 private:
  // The text comes from `utt`, as the spaces in `annot_utt` would give Chinese slots away.
  void read_massive(const Json& row) {
    Utterance utterance{text_field(row, "utt"), label_field(row, "scenario"),
                        label_field(row, "intent")};
    auto slots = align(annotation_field(row, "annot_utt"), utterance.text);
    if (!slots) throw InputError("the words of 'annot_utt' differ from those of 'utt'");
    utterance.slots = std::move(*slots);
    (*sink_)(split_of(row), utterance);
  }

  // SLURP's own `intent` field is sometimes stale, so it is built from its two parts.
  void read_slurp(const Json& row) {
    Utterance utterance{text_field(row, "sentence"), label_field(row, "scenario")};
    utterance.intent = utterance.domain + "_" + label_field(row, "action");
    const Annotation annotation = annotation_field(row, "sentence_annotation");
    const auto slots = align(annotation, utterance.text);
    utterance.slots = slots.value_or(annotation.slots);
    if (!slots) {
      utterance.text = annotation.text;
      ++reworded_;
    }
    (*sink_)(split_of(row), utterance);
  }

  Split split_of(const Json& row) const {
    if (row.contains("partition")) {
      const std::string name = label_field(row, "partition");
      if (const auto split = parse_split(name)) return *split;
      throw InputError("the partition is '{}', but must be train, dev or test", name);
    }
    if (file_split_) return *file_split_;
    throw InputError("there is no 'partition' field, and the file is not named train, dev or test");
  }

  std::optional<Split> file_split_;
  const RowSink* sink_;
  int64_t reworded_ = 0;
};

void drop_byte_order_mark(std::string& line, const fs::path& file) {
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) {
    throw InputError("{} is in UTF-16; save it as UTF-8", file.string());
  }
}

}  // namespace

std::vector<fs::path> source_files(const fs::path& source) {
  std::error_code reported_on_opening;
  if (!fs::is_directory(source, reported_on_opening)) return {source};
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(source)) {
    const std::string name = entry.path().filename();
    // SLURP's published scores are without its synthetic rows.
    if (name.starts_with('.') || name == "train_synthetic.jsonl") continue;
    if (name.ends_with(".jsonl")) files.push_back(entry.path());
  }
  if (files.empty()) throw InputError("the folder {} has no .jsonl files", source.string());
  std::ranges::sort(files);
  return files;
}

void read_source_file(const fs::path& file, const RowSink& sink) {
  std::ifstream input = open_input(file);
  RowReader reader(file, sink);
  std::string problems;
  int64_t rows = 0;
  int64_t bad_rows = 0;
  int64_t number = 1;
  for (std::string line; std::getline(input, line); ++number) {
    drop_byte_order_mark(line, file);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    ++rows;
    try {
      reader.read(line);
    } catch (const InputError& error) {
      if (++bad_rows > kProblemsShown) continue;
      problems += std::format("{}{}:{}: {}", bad_rows > 1 ? "\n  " : "", file.string(), number,
                              error.what());
    }
  }
  if (input.bad()) throw Error("cannot read {}: {}", file.string(), system_error_text());
  if (bad_rows > kProblemsShown)
    problems += std::format("\n  and {} more bad rows", bad_rows - kProblemsShown);
  if (bad_rows > 0) throw InputError("{}", problems);
  if (rows == 0) throw InputError("{} has no rows", file.string());
  if (reader.reworded() > 0) {
    note(std::format(
        "{}: in {} rows the annotation is worded unlike the sentence, and is used instead",
        file.string(), reader.reworded()));
  }
}

}  // namespace modex
