#include "data/nlu/import.h"

#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/io/permissions.h"
#include "core/log.h"
#include "data/content.h"
#include "data/download/fetch.h"
#include "data/nli/catalog.h"
#include "data/nli/import.h"
#include "data/nlu/source_import.h"
#include "data/service/nlu_store.h"
#include "data/service/nlu_store_writer.h"

namespace modex {
namespace {

// Change it when the readers would turn the same file into other rows.
constexpr std::string_view kNluReaderRevision = "4";

void refuse_pipe(const fs::path& source) {
  std::error_code reported_on_opening;
  if (fs::is_other(source, reported_on_opening)) {
    throw InputError("{} can be read only once; run `modex data import` on it first",
                     source.string());
  }
}

fs::path store_in_cache(std::string_view settings) {
  return cache_folder() / "stores" / (sha256(settings).substr(0, 32) + ".h5");
}

fs::path notes_beside(fs::path store) { return store.replace_extension(".notes"); }

void inherit_permissions_of(const SourceFile& file) {
  for (const fs::path& part : file.parts()) inherit_permissions(part);
  inherit_permissions(file.path);
  if (!file.in_folder) return;
  fs::path folder = file.path;
  for (const fs::path& level : fs::path(file.relative)) {
    if (level != ".") inherit_permissions(folder = folder.parent_path());
  }
}

std::vector<SourceFile> files_to_read(std::span<const fs::path> sources,
                                      const SourceOptions& options) {
  if (!options.columns[SourceOptions::kLabel].empty())
    throw InputError("--columns label=NAME is for sentence pairs; an utterance has intent=NAME");
  SourceListing found;
  for (const fs::path& source : sources) {
    if (holds_pairs(source, options)) throw InputError("{} {}", source.string(), kHoldsPairs);
    list_source(source, options, found);
  }
  std::ranges::for_each(found.files, inherit_permissions_of);
  for (const std::string& remark : found.passed_over) note(remark);
  return found.files;
}

std::string key_of_files(std::span<const SourceFile> files, const SourceOptions& options) {
  std::string key = format_text("{} {} {}", kNluReaderRevision, options.offsets, options.encoding);
  for (const std::string& column : options.columns) key += "\n" + column;
  for (const SourceFile& file : files) {
    key +=
        format_text("\n{} {} ", sha256(file.relative), file.split ? split_name(*file.split) : "");
    for (const fs::path& part : file.parts()) key += sha256_of_file(part);
  }
  return key;
}

// It leaves out the models that split as no model does, so that those share their stores.
std::string key_of_splits(const SourceOptions& options, std::span<const Domain> known) {
  std::string key = format_text("\nsplits {}", options.split_seed);
  const bool as_by_default = std::ranges::all_of(known, [](const Domain& domain) {
    const MadeSplits& made = domain.made_splits;
    return !made.is_recorded() || (made.seed == 0 && made.dev && made.test);
  });
  if (as_by_default) return key;
  for (const Domain& domain : known) {
    const auto [seed, dev, test] = domain.made_splits;
    key += format_text("\n{}\t{} {} {}", domain.name, seed, dev, test);
  }
  return key;
}

std::string key_of_domains(std::span<const SourceFile> files, std::span<const Domain> known,
                           const SourceOptions& options) {
  std::string key = format_text("\ndomains {} {}", options.guesses_new_domains, options.domain);
  for (const Domain& domain : known) {
    key += "\n" + domain.name;
    for (const std::string& intent : domain.intents) key += "\t" + intent;
  }
  return known.empty() ? key : key + "\n\n" + files.front().outer_name;
}

bool is_store(const fs::path& path) {
  try {
    return is_hdf5(path) && !NluStore(path).summary().fingerprint.empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void check_import_target(const fs::path& out) {
  if (out.empty()) throw InputError("--out is empty");
  if (fs::exists(out) && !is_store(out) && !is_nli_store(out)) {
    throw InputError("{} exists and is not a readable store; remove it or choose another name",
                     out.string());
  }
}

fs::path cached_store(const fs::path& source, std::span<const fs::path> files,
                      std::string settings) {
  refuse_pipe(source);
  // A file's name can decide its split.
  for (const fs::path& file : files) settings += file.filename().string() + sha256_of_file(file);
  return store_in_cache(settings);
}

void import_nlu(std::span<const fs::path> sources, const fs::path& out,
                const ImportOptions& options) {
  check_import_target(out);
  SourceOptions source = options.source;
  source.split_seed = options.seed;
  SourceImport rows(files_to_read(sources, source),
                    {.choice = options.domains, .several_sources = sources.size() > 1}, source,
                    out);
  rows.log().raise();
  for (const std::string& remark : rows.log().notes()) note(remark);
  write_nlu_store(
      out, [&](const RowSink& sink) { rows.for_each(sink); }, rows.made_splits(),
      rows.entity_rules());
}

fs::path nlu_store_for(const fs::path& path, std::span<const Domain> known,
                       const SourceOptions& options) {
  inherit_permissions(path);
  if (is_hdf5(path)) return path;
  refuse_pipe(path);
  const std::vector<SourceFile> files = files_to_read({&path, 1}, options);
  // All that decides the rows, if they name their domains.
  const std::string key = key_of_files(files, options) + key_of_splits(options, known);
  const fs::path for_any_model = store_in_cache(key);
  const fs::path for_this_model = store_in_cache(key + key_of_domains(files, known, options));
  fs::path cached = is_store(for_any_model) ? for_any_model : for_this_model;
  if (!is_store(cached)) {
    SourceImport rows(files,
                      {.known = known,
                       .domain = options.domain,
                       .guesses_new_domains = options.guesses_new_domains},
                      options, cached);
    rows.log().raise();
    if (rows.named_domains()) cached = for_any_model;
    std::string notes;
    for (const std::string& remark : rows.log().notes())
      notes += (notes.empty() ? "" : "\n") + remark;
    if (!notes.empty()) write_file(notes_beside(cached), notes);
    write_nlu_store(
        cached, [&](const RowSink& sink) { rows.for_each(sink); }, rows.made_splits(),
        rows.entity_rules());
  }
  // The source may have been more readable when they were written.
  for (const fs::path& file : {cached, notes_beside(cached)}) restrict_file(file);
  if (fs::exists(notes_beside(cached))) note(read_file(notes_beside(cached)));
  return cached;
}

fs::path nlu_store_for(const DataConfig& config, std::span<const Domain> known) {
  if (!config.path.empty()) return nlu_store_for(fs::path(config.path), known, config.source);
  if (config.fetch.empty()) throw InputError("there is no data: set data.path");
  try {
    if (config.fetch == "sci") throw InputError("sci {}", kHoldsPairs);
    if (config.fetch == "glove") throw InputError("glove holds word vectors, not utterances");
    return nlu_store_for(fetch_data(config.fetch));
  } catch (const InputError& error) {
    throw InputError("data.fetch: {}; to use a file of your own, set data.path", error.what());
  }
}

}  // namespace modex
