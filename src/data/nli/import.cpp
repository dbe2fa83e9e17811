#include "data/nli/import.h"

#include "core/files.h"
#include "core/format.h"
#include "core/io/permissions.h"
#include "core/log.h"
#include "data/content.h"
#include "data/download/fetch.h"
#include "data/json_row.h"
#include "data/nli/catalog.h"
#include "data/nli/row.h"
#include "data/nli/source.h"
#include "data/nli/table.h"
#include "data/nli/variants.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/import.h"
#include "data/service/nli_store_writer.h"
#include "data/service/nlu_store.h"
#include "data/service/store_format.h"
#include "data/text_reader.h"

namespace modex {
namespace {

// Change it when the same files would give other rows or other splits.
constexpr std::string_view kNliReaderRevision = "pairs 3";

enum class Content : uint8_t { kUnknown, kUtterances, kPairs };

Content content_of(const fs::path& file, const SourceOptions& options) {
  std::error_code reported_on_opening;
  // A pipe can be read only once.
  if (!fs::is_regular_file(file, reported_on_opening)) return Content::kUnknown;
  std::ifstream input(file, std::ios::binary);
  ImportLog said_on_reading;
  TextReader text(input, file.string(), said_on_reading, options);
  try {
    for (const TextLine& line : text.peek()) {
      if (line.text.size() > kLongestLine) break;
      const Json row = with_chosen_fields(parse_json_value(line.text), options.columns);
      if (is_utterance_row(row)) return Content::kUtterances;
      if (is_pair_row(row)) return Content::kPairs;
      if (row.contains("text") && row.contains("intent")) return Content::kUtterances;
    }
    if (text.peek().empty() || starts_as_json(text.peek().front().text)) return Content::kUnknown;
    const std::optional<CsvHeader> of_pairs = find_pair_header(text);
    if (of_pairs && of_pairs->complete) return Content::kPairs;
    const std::optional<CsvHeader> header = find_utterance_header(text);
    if (header && header->complete) return Content::kUtterances;
    // In another format, a line may happen to start with the word "premise".
    if (of_pairs && (file.extension() == ".csv" || file.extension() == ".tsv"))
      return Content::kPairs;
  } catch (const InputError&) {
    return Content::kUnknown;
  }
  return Content::kUnknown;
}

void write_sources(std::span<const fs::path> files, const fs::path& out,
                   const std::string& signature_key, const SourceOptions& options) {
  const auto of_utterances = std::span(options.columns).first(SourceOptions::kPremise);
  if (!std::ranges::all_of(of_utterances, &std::string::empty))
    throw InputError("these are sentence pairs, whose --columns are premise, hypothesis and label");
  if (options.offsets != OffsetUnit::kAuto || options.split_seed != SourceOptions::kModelsSeed)
    throw InputError("--offsets and --split-seed are for utterances, but these are sentence pairs");
  for (const fs::path& file : files) {
    if (content_of(file, options) == Content::kUtterances)
      throw InputError("{} {}", file.string(), kHoldsUtterances);
  }
  PairSources sources = read_pair_files(files, signature_key, options);
  if (const int64_t skipped = sources.corpus.skipped; skipped > 0)
    note(format_text("skipped {} row{} labelled '-'", skipped, skipped == 1 ? "" : "s"));
  if (sources.names_variants) {
    complete_release(sources.corpus);
  } else {
    derive_variants(sources.corpus);
  }
  write_nli_store(out, sources.corpus);
}

fs::path store_of_source(const fs::path& path, const DataConfig& config) {
  const std::string& signature_key = config.signature_key;
  inherit_permissions(path);
  if (is_hdf5(path)) {
    if (!signature_key.empty()) {
      note(
          format_text("warning: {} is a store, so the signature's key has no effect; give it to "
                      "`modex data import --signature-key`",
                      path.string()));
    }
    return path;
  }
  const std::vector<fs::path> files = pair_files(path);
  std::ranges::for_each(files, inherit_permissions);
  std::string settings =
      format_text("{} {}\n{}\n", kNliReaderRevision, signature_key, config.source.encoding);
  for (const std::string& column : config.source.columns) settings += column + "\n";
  fs::path cached = cached_store(path, files, settings);
  if (!is_nli_store(cached)) write_sources(files, cached, signature_key, config.source);
  restrict_file(cached);  // The source may have been more readable when it was written.
  return cached;
}

}  // namespace

bool holds_pairs(const fs::path& path, const SourceOptions& options) {
  const SourceOptions::Columns& chosen = options.columns;
  if (!chosen[SourceOptions::kPremise].empty() || !chosen[SourceOptions::kHypothesis].empty())
    return true;
  try {
    if (is_hdf5(path)) {
      using namespace store_format;
      return format_of(open(path.string(), HighFive::File::ReadOnly)) == kPairsName;
    }
    bool pairs = false;
    for (const fs::path& file : pair_files(path)) {
      const Content content = content_of(file, options);
      if (content == Content::kUtterances) return false;
      pairs |= content == Content::kPairs;
    }
    return pairs;
  } catch (const std::exception&) {
    return false;
  }
}

void import_nli(std::span<const fs::path> sources, const fs::path& out,
                const std::string& signature_key, const SourceOptions& options) {
  check_import_target(out);
  std::vector<fs::path> files;
  for (const fs::path& source : sources) {
    if (is_hdf5(source)) {
      read_nli_catalog(source);  // It explains a store of utterances.
      throw InputError("{} is a store, and stores of pairs do not merge; name its sources instead",
                       source.string());
    }
    for (const fs::path& file : pair_files(source)) files.push_back(file);
  }
  std::ranges::for_each(sources, inherit_permissions);
  std::ranges::for_each(files, inherit_permissions);
  write_sources(files, out, signature_key, options);
}

fs::path nli_store_for(const DataConfig& config) {
  if (!config.path.empty()) return store_of_source(config.path, config);
  if (config.fetch.empty()) throw InputError("there is no data: set data.path");
  fs::path fetched;
  try {
    if (config.fetch != "sci")
      throw InputError("'{}' is not a corpus of sentence pairs; the choice is: sci", config.fetch);
    fetched = fetch_data(config.fetch);
  } catch (const InputError& error) {
    throw InputError("data.fetch: {}; to use a file of your own, set data.path", error.what());
  }
  return store_of_source(fetched, config);
}

}  // namespace modex
