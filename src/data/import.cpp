#include "data/import.h"

#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "data/content.h"
#include "data/fetch.h"
#include "data/pairs/catalog.h"
#include "data/pairs/import.h"
#include "data/store.h"
#include "data/store_writer.h"

namespace modex {
namespace {

// Change it when the readers would turn the same file into other rows.
constexpr std::string_view kReaderRevision = "1";

void refuse_pairs(const fs::path& source) {
  if (holds_pairs(source)) throw InputError("{} {}", source.string(), kHoldsPairs);
}

void read_source(const fs::path& source, const RowSink& sink) {
  refuse_pairs(source);
  if (!is_hdf5(source)) {
    for (const fs::path& file : source_files(source)) read_source_file(file, sink);
    return;
  }
  const Store store(source);
  for (const Split split : kSplits) {
    store.for_each(split, [&](const Utterance& utterance) { sink(split, utterance); });
  }
}

bool is_store(const fs::path& path) {
  try {
    return is_hdf5(path) && !Store(path).summary().fingerprint.empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void check_import_target(const fs::path& out) {
  if (out.empty()) throw InputError("--out is empty");
  if (fs::exists(out) && !is_store(out) && !is_pair_store(out)) {
    throw InputError("{} exists and is not a readable store; remove it or choose another name",
                     out.string());
  }
}

fs::path cached_store(const fs::path& source, std::span<const fs::path> files,
                      std::string settings) {
  std::error_code reported_on_opening;
  if (fs::is_other(source, reported_on_opening)) {
    throw InputError("{} can be read only once; run `modex data import` on it first",
                     source.string());
  }
  // A file's name can decide its split.
  for (const fs::path& file : files) settings += file.filename().string() + sha256_of_file(file);
  return cache_folder() / "stores" / (sha256(settings).substr(0, 32) + ".h5");
}

void import_sources(std::span<const fs::path> sources, const fs::path& out) {
  check_import_target(out);
  write_store(out, [&](const RowSink& sink) {
    for (const fs::path& source : sources) read_source(source, sink);
  });
}

fs::path store_for(const fs::path& path, std::span<const Domain> /*known*/) {
  if (is_hdf5(path)) return path;
  refuse_pairs(path);
  const fs::path cached = cached_store(path, source_files(path), std::string(kReaderRevision));
  if (!is_store(cached)) write_store(cached, [&](const RowSink& sink) { read_source(path, sink); });
  return cached;
}

fs::path store_for(const DataConfig& config, std::span<const Domain> known) {
  if (!config.path.empty()) return store_for(fs::path(config.path), known);
  if (config.fetch.empty()) throw InputError("there is no data: set data.path");
  try {
    if (config.fetch == "sci") throw InputError("sci {}", kHoldsPairs);
    if (config.fetch == "glove") throw InputError("glove holds word vectors, not utterances");
    return store_for(fetch_data(config.fetch));
  } catch (const InputError& error) {
    throw InputError("data.fetch: {}; to use a file of your own, set data.path", error.what());
  }
}

}  // namespace modex
