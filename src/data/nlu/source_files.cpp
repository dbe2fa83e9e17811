#include "data/nlu/source_files.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/files.h"
#include "core/format.h"
#include "data/nlu/formats/fields.h"
#include "data/service/nlu_store.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr std::array kSeqFiles = {"seq.in", "seq.out", "label"};

constexpr auto kGenericWords = std::to_array<std::string_view>(
    {"",       "all",     "annotated", "assistant", "batch",      "chunk",  "copy",    "corpus",
     "csv",    "data",    "dataset",   "example",   "examples",   "export", "fd",      "file",
     "final",  "full",    "input",     "intent",    "intents",    "jsonl",  "labeled", "labelled",
     "my",     "new",     "nlu",       "old",       "part",       "rasa",   "raw",     "rows",
     "sample", "samples", "seq",       "set",       "shard",      "sheet",  "source",  "stdin",
     "tmp",    "tests",   "untitled",  "utterance", "utterances", "v"});

/// A file's name without its extension, or a folder's.
struct NameParts {
  explicit NameParts(const std::string& stem) {
    for (size_t begin = 0, end = 0; begin <= stem.size(); begin = end + 1) {
      end = std::min(stem.find_first_of("._- ", begin), stem.size());
      std::string word = ascii_lower(stem.substr(begin, end - begin));
      if (const auto named = split_of_word(word); named && !split) {
        split = named;
        continue;
      }
      if (word == "nlu") continue;
      rest += (rest.empty() ? "" : stem.substr(begin - 1, 1)) + stem.substr(begin, end - begin);
      std::erase_if(word, [](char c) { return (c >= '0' && c <= '9') || c == '(' || c == ')'; });
      generic &= std::ranges::find(kGenericWords, word) != kGenericWords.end();
    }
  }

  std::string domain() const {
    const bool usable = !generic && is_valid_utf8(rest) &&
                        std::ranges::none_of(rest, [](unsigned char c) { return c < ' '; });
    return usable ? tidy_label(rest) : "";
  }

  std::optional<Split> split;
  std::string rest;
  bool generic = true;
};

fs::path full_folder(const fs::path& folder) {
  const fs::path full = fs::absolute(folder.empty() ? "." : folder).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

// `root` is the source if that is a folder, or else the folder that it is in.
SourceFile described(const fs::path& path, const fs::path& root, SourceFormat format,
                     bool in_folder) {
  const bool seq = format == SourceFormat::kSeq;
  const fs::path relative = in_folder ? path.lexically_relative(root) : path.filename();
  const NameParts own(seq ? "" : path.stem().string());
  SourceFile file{path, relative.string(), format, in_folder, own.split, own.domain()};
  file.family = own.rest;
  const fs::path folders = seq ? relative : relative.parent_path();
  for (const fs::path& folder : std::vector(folders.begin(), folders.end()) | std::views::reverse) {
    const NameParts parts(folder == "." ? "" : folder.string());
    if (!file.split) file.split = parts.split;
    if (file.name.empty()) file.name = parts.domain();
    if (!parts.rest.empty()) file.family += "/" + parts.rest;
  }
  fs::path outer = full_folder(root);
  // Not for a file: ~/dev/nlu.yml is no dev split.
  if (const auto split = split_of_word(outer.filename().string()); split && in_folder) {
    if (!file.split) file.split = split;
    outer = outer.parent_path();
  }
  file.outer_name = NameParts(outer.filename().string()).domain();
  file.family += "/" + outer.string();
  return file;
}

bool is_seq_part(const fs::path& file) {
  std::error_code absent;
  return std::ranges::find(kSeqFiles, file.filename().string()) != kSeqFiles.end() &&
         fs::exists(file.parent_path() / "seq.in", absent);
}

/// What a folder's file holds.
struct Sniffed {
  SourceFormat format = SourceFormat::kUnknown;
  /// A table whose header names a text or an intent, but not both.
  bool lacks_column = false;
};

Sniffed sniffed(const fs::path& file, const SourceOptions& options) {
  using enum SourceFormat;
  const std::string extension = ascii_lower(file.extension().string());
  if (fs::is_other(file)) return {};
  SourceFormat format = kUnknown;
  bool names_intents = false;
  try {
    std::ifstream input = open_input(file);
    ImportLog said_on_reading;
    TextReader text(input, "", said_on_reading, options);
    format = detect_format(text);
    // A README may well show a header or a row.
    if (extension == ".md" && format != kRasaMarkdown) return {};
    if (const auto header = format == kTable ? find_utterance_header(text) : std::nullopt)
      return {kTable, !header->complete};
    names_intents = std::ranges::any_of(text.peek(), [](const TextLine& line) {
      return line.text.find("\"intent") != std::string::npos;
    });
    if (format == kJsonFile && !is_json_of_utterances(text)) format = kOtherRows;
  } catch (const InputError&) {
    // Damaged data is reported on reading, where anything else is passed over.
    constexpr std::array kData = {".jsonl", ".csv", ".tsv", ".conll", ".yml", ".yaml"};
    if (std::ranges::find(kData, extension) != kData.end()) return {kJsonLines};
    return {names_intents && extension == ".json" ? kJsonFile : kUnknown};
  }
  if (format == kOtherRows) return {};
  return {format == kUnknown && extension == ".jsonl" ? kJsonLines : format};
}

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::ranges::sort(entries);
  return entries;
}

bool is_left_out(const fs::path& entry) {
  const std::string name = entry.filename();
  // SLURP's published scores are without its synthetic rows. A link to a folder may lead in
  // circles.
  return name.starts_with('.') || name == "train_synthetic.jsonl" ||
         (fs::is_symlink(entry) && fs::is_directory(entry));
}

bool is_empty_file(const fs::path& entry) {
  return fs::is_regular_file(entry) && fs::file_size(entry) == 0;
}

bool is_named_as_rows(const fs::path& file) {
  constexpr std::array kRows = {".jsonl", ".csv", ".tsv", ".conll"};
  return std::ranges::count(kRows, ascii_lower(file.extension().string())) > 0;
}

struct FolderWalk {
  fs::path root;
  const SourceOptions* options;
  std::vector<SourceFile> files;
  std::vector<std::string> others;
  /// Those of the others that were probably meant to be read.
  std::vector<std::string> unrecognised;

  void pass_over(const fs::path& entry) {
    others.push_back(entry.lexically_relative(root).string() +
                     (fs::is_directory(entry) ? "/" : ""));
  }

  bool take_published() {
    for (const fs::path& entry : sorted_entries(root)) {
      if (is_left_out(entry) || entry.extension() != ".jsonl" || is_empty_file(entry)) {
        pass_over(entry);
        continue;
      }
      // A pipe cannot be told without reading it.
      if (!fs::is_other(entry) && sniffed(entry, *options).format != SourceFormat::kPublished)
        return false;
      files.push_back(described(entry, root, SourceFormat::kPublished, true));
    }
    return !files.empty();
  }

  void take_all(const fs::path& folder) {
    std::vector<fs::path> half_tables;
    bool has_tables = false;
    for (const fs::path& entry : sorted_entries(folder)) {
      if (is_left_out(entry)) {
        pass_over(entry);
      } else if (fs::is_directory(entry)) {
        take_all(entry);
      } else if (is_seq_part(entry)) {
        if (entry.filename() == "seq.in")
          files.push_back(described(folder, root, SourceFormat::kSeq, true));
      } else if (const Sniffed found = sniffed(entry, *options); found.lacks_column) {
        half_tables.push_back(entry);
      } else if (found.format != SourceFormat::kUnknown) {
        files.push_back(described(entry, root, found.format, true));
        has_tables |= found.format == SourceFormat::kTable;
      } else {
        pass_over_unrecognised(entry);
      }
    }
    // Beside other tables it is data with a faulty header, and elsewhere some other table.
    for (const fs::path& entry : half_tables) {
      if (has_tables || (folder == root && files.empty())) {
        files.push_back(described(entry, root, SourceFormat::kTable, true));
      } else {
        pass_over_unrecognised(entry);
      }
    }
  }

  void pass_over_unrecognised(const fs::path& entry) {
    pass_over(entry);
    if (is_named_as_rows(entry) && !is_empty_file(entry)) unrecognised.push_back(others.back());
  }
};

}  // namespace

std::vector<fs::path> SourceFile::parts() const {
  if (format != SourceFormat::kSeq) return {path};
  std::vector<fs::path> files = {path / "seq.in", path / "label"};
  if (fs::exists(path / "seq.out")) files.push_back(path / "seq.out");
  return files;
}

void list_source(const fs::path& source, const SourceOptions& options, SourceListing& found) {
  constexpr size_t kMostNamed = 50;
  std::error_code reported_on_opening;
  if (!fs::is_directory(source, reported_on_opening)) {
    const fs::path folder = source.has_parent_path() ? source.parent_path() : ".";
    const SourceFormat format = is_hdf5(source) ? SourceFormat::kStore : SourceFormat::kUnknown;
    found.files.push_back(is_seq_part(source) ? described(folder, folder, SourceFormat::kSeq, true)
                                              : described(source, folder, format, false));
    return;
  }
  FolderWalk walk{source, &options};
  const bool published = walk.take_published();
  if (!published) {
    walk = {source, &options};
    walk.take_all(source);
  }
  const std::string others = listing(walk.others, kMostNamed);
  if (walk.files.empty()) {
    throw InputError("the folder {} has no files in a format of docs/data.md{}", source.string(),
                     others.empty() ? "" : "; it has: " + others);
  }
  if (!others.empty()) {
    found.passed_over.push_back(format_text(
        "{}: passed over {}{}", source.string(), others,
        published ? "; beside MASSIVE's or SLURP's files, others are read only when named" : ""));
  }
  if (!walk.unrecognised.empty()) {
    found.passed_over.push_back(format_text(
        "warning: no rows were recognised in {}. A table's header or a JSON row must name 'text' "
        "and 'intent'; docs/data.md has the other formats",
        listing(walk.unrecognised, kMostNamed)));
  }
  found.files.insert(found.files.end(), walk.files.begin(), walk.files.end());
}

std::optional<Split> split_in_file_name(const fs::path& file) {
  return NameParts(file.stem().string()).split;
}

}  // namespace modex
