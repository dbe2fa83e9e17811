#include <ostream>

#include "core/files.h"
#include "core/log.h"
#include "data/nli/catalog.h"
#include "data/nli/import.h"
#include "data/nli/vectors.h"
#include "data/service/nli_store.h"
#include "run/nli/commands.h"
#include "run/splits_json.h"
#include "train/encoder_source.h"

namespace modex {

namespace {

Json pairs_json(const NliCatalog& catalog) {
  Json variants = Json::object();
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const VariantEntry& entry = catalog.variants[i];
    if (!entry.absence.empty()) continue;
    variants[kVariantNames[i]] = {{"splits", splits_json(entry.rows)}, {"derived", entry.derived}};
  }
  return {{"splits", splits_json(catalog.variants[kJoint].rows)},
          {"variants", variants},
          {"signatures", catalog.source_signatures},
          {"constructions", catalog.source_constructions},
          {"skipped", catalog.skipped},
          {"fingerprint", catalog.fingerprint}};
}

void print_catalog(const NliCatalog& catalog, bool json, std::ostream& out) {
  if (json) {
    out << pairs_json(catalog) << '\n';
    return;
  }
  out << format_text("{:<10}{:>9}{:>9}{:>9}\n", "pairs", "train", "dev", "test");
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const VariantEntry& entry = catalog.variants[i];
    out << format_text("{:<10}", kVariantNames[i]);
    if (!entry.absence.empty()) {
      out << "absent: " << entry.absence << '\n';
      continue;
    }
    for (const int64_t rows : entry.rows.values) out << format_text("{:>9}", rows);
    out << (entry.derived ? "  derived by modex\n" : "  as given\n");
  }
  out << format_text("{} signatures, {} constructions, {} skipped for the label '-'\n",
                     catalog.source_signatures, catalog.source_constructions, catalog.skipped);
}

}  // namespace

void nli_import(const ImportArguments& arguments, std::ostream& out) {
  if (!arguments.domains.empty() || arguments.seed != 0)
    throw InputError("--domains and --seed are for utterances, but these are sentence pairs");
  const std::vector<fs::path> paths(arguments.sources.begin(), arguments.sources.end());
  import_nli(paths, arguments.out, arguments.signature_key, arguments.source);
  note("wrote " + arguments.out);
  print_catalog(read_nli_catalog(arguments.out), false, out);
}

void nli_inspect(const InspectArguments& arguments, std::ostream& out) {
  print_catalog(
      read_nli_catalog(nli_store_for({.path = arguments.path, .source = arguments.source})),
      arguments.json, out);
}

void nli_prepare(const RunConfig& config, std::ostream& out) {
  const DataConfig& data = config.data;
  const fs::path store = fs::absolute(nli_store_for(data));
  if (NliStore(store, data.pairs).summary().rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", data.path);
  out << "store    " << store.string() << '\n';
  if (!config.uses_word_vectors())
    out << "encoder  " << find_pretrained(config.model.encoder).folder << '\n';
  if (data.embeddings.empty()) return;
  const fs::path vectors = vectors_file(data.embeddings);
  open_input(vectors);
  out << "vectors  " << vectors.string() << '\n';
}

std::string nli_fingerprint(const DataConfig& data) {
  return NliStore(nli_store_for(data), {data.pairs.variant}).summary().fingerprint;
}

}  // namespace modex
