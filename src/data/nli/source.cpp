#include "data/nli/source.h"

#include <set>

#include "core/files.h"
#include "core/format.h"
#include "core/log.h"
#include "data/json_row.h"
#include "data/nli/row.h"
#include "data/nli/table.h"
#include "data/text_reader.h"
#include "text/unicode.h"

namespace modex {
namespace {

struct Placement {
  std::optional<Split> split;
  std::optional<Variant> variant;
};

// As in snli_1.0_dev.jsonl and ci_latest_train_joint.json.
Placement placement_in_name(const fs::path& file) {
  const std::string name = ascii_lower(file.filename().string());
  Placement placement;
  for (size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
    end = std::min(name.find_first_of("._- ", begin), name.size());
    const std::string part = name.substr(begin, end - begin);
    if (const auto split = parse_split(part)) {
      if (placement.split && placement.split != split) return {};
      placement.split = split;
    }
    if (placement.split && !placement.variant) placement.variant = find_named<Variant>(part);
  }
  return placement;
}

class Reader {
 public:
  Reader(std::string signature_key, SourceOptions options)
      : signature_key_(std::move(signature_key)), options_(std::move(options)) {}

  void read(const fs::path& file) {
    const Placement named = placement_in_name(file);
    ImportedPairs& corpus = sources_.corpus;
    sources_.names_variants |= named.variant.has_value();
    corpus.files.push_back(file.filename().string());
    read_rows(file, [&](const Json& given, int64_t number) {
      const Json row = with_chosen_fields(given, options_.columns);
      std::optional<Pair> pair = pair_in(row, signature_key_);
      if (!pair) {
        ++corpus.skipped;
        return;
      }
      for (const auto& field : row.items()) keys_.insert(field.key());
      std::optional<Split> split = split_in(row);
      if (!split) split = named.split;
      std::string& first = split ? first_split_ : first_unsplit_;
      if (first.empty()) first = format_text("{}:{}", file.string(), number);
      if (split)
        corpus.variants[named.variant.value_or(kJoint)].rows[*split].push_back(corpus.pool.size());
      corpus.pool.push_back({std::move(*pair), corpus.files.size() - 1, number});
    });
  }

  PairSources finish() {
    log_.raise();
    for (const std::string& remark : log_.notes()) note(remark);
    const std::string files = listing(sources_.corpus.files, 3);
    if (sources_.corpus.pool.empty() && sources_.corpus.skipped == 0)
      throw InputError("{} has no rows", files);
    if (sources_.corpus.pool.empty()) throw InputError("every row of {} is labelled '-'", files);
    if (!signature_key_.empty() && !keys_.contains(signature_key_)) {
      throw InputError("no row of {} has the signature key '{}'; the fields are: {}", files,
                       signature_key_, listing({keys_.begin(), keys_.end()}, 20));
    }
    if (!first_split_.empty() && !first_unsplit_.empty()) {
      throw InputError(
          "{}: the row has no split, but {} has one; give all rows a 'split' field or a file named "
          "train, dev or test, or none of them",
          first_unsplit_, first_split_);
    }
    return std::move(sources_);
  }

 private:
  template <typename Read>
  void read_rows(const fs::path& file, Read read_row) {
    std::ifstream input = open_input(file);
    TextReader text(input, file.string(), log_, options_);
    try {
      if (text.peek().empty()) throw InputError("{} has no rows", file.string());
      const auto is_json = [](const TextLine& line) {
        return line.text.find('{') != std::string::npos;
      };
      if (!starts_as_json(text.peek().front().text)) {
        if (const auto header = find_pair_header(text)) {
          read_pair_table(text, *header, read_row);
        } else if (std::ranges::none_of(text.peek(), is_json)) {
          text.stop(0,
                    "no header names the columns 'premise' and 'hypothesis', or those that "
                    "--columns names");
        }
      }
      for (TextLine line; text.next(line);) {
        if (trim_blanks(line.text).empty()) continue;
        text.attempt(line.number, [&] { read_row(parse_row(line.text), line.number); });
      }
      text.finish();
    } catch (const ReadingStopped&) {
      log_.raise();
    }
  }

  ImportLog log_;
  std::string signature_key_;
  SourceOptions options_;
  PairSources sources_;
  std::set<std::string> keys_;
  std::string first_split_;
  std::string first_unsplit_;
};

}  // namespace

std::vector<fs::path> pair_files(const fs::path& source) {
  std::error_code reported_on_opening;
  if (!fs::is_directory(source, reported_on_opening)) return {source};
  std::vector<fs::path> files;
  std::vector<fs::path> tables;
  for (const auto& entry : fs::directory_iterator(source)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (name.ends_with(".jsonl") || (name.ends_with(".json") && placement_in_name(name).split))
      files.push_back(entry.path());
    if (name.ends_with(".csv") || name.ends_with(".tsv")) tables.push_back(entry.path());
  }
  // Corpora come with their rows in both forms.
  if (files.empty()) files = tables;
  if (files.empty()) {
    throw InputError(
        "the folder {} has no .jsonl, .csv or .tsv files, and no .json files named for a split",
        source.string());
  }
  std::ranges::sort(files);
  return files;
}

PairSources read_pair_files(std::span<const fs::path> files, const std::string& signature_key,
                            const SourceOptions& options) {
  Reader reader(signature_key, options);
  for (const fs::path& file : files) reader.read(file);
  return reader.finish();
}

}  // namespace modex
