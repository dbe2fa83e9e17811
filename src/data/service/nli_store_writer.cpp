#include "data/service/nli_store_writer.h"

#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"
#include "data/labels.h"
#include "data/nli/catalog.h"
#include "data/service/matrix.h"
#include "data/service/nli_store_format.h"
#include "data/service/store_format.h"

namespace modex {
namespace {

using store_format::GrowingMatrix;

std::string fingerprint_of(const NliVariant& variant, const ImportedPairs& corpus) {
  Sha256 hash;
  for (const auto& rows : variant.rows.values) {
    hash.update(format_text("{} rows\n", rows.size()));
    for (const size_t row : rows) {
      const auto& [premise, hypothesis, label, signature, construction] = corpus.pool[row].pair;
      for (const std::string* text : {&premise, &hypothesis, &signature, &construction})
        hash.update(format_text("{}:{}", text->size(), *text));
      hash.update(kRelationNames[static_cast<size_t>(label)]);
    }
  }
  return hash.finish();
}

void write_pool(HighFive::Group& root, const ImportedPairs& corpus, NliCatalog& catalog) {
  GrowingMatrix<uint64_t> rows(root, "rows", pair_format::kPairColumns);
  GrowingMatrix<uint8_t> text(root, "text", 1);
  Labels signatures;
  Labels constructions;
  signatures.number("");
  constructions.number("");
  for (const auto& [pair, file, line] : corpus.pool) {
    text.append(pair.premise);
    const uint64_t premise_end = text.rows();
    text.append(pair.hypothesis);
    rows.append({premise_end, text.rows(), static_cast<uint64_t>(pair.label),
                 signatures.number(pair.signature), constructions.number(pair.construction), file,
                 static_cast<uint64_t>(line)});
    if (line == 0) continue;  // Generated rows come last.
    catalog.source_signatures = std::ssize(signatures.names) - 1;
    catalog.source_constructions = std::ssize(constructions.names) - 1;
  }
  rows.flush();
  text.flush();
  catalog.signatures = std::move(signatures.names);
  catalog.constructions = std::move(constructions.names);
}

void write_views(HighFive::Group& root, const ImportedPairs& corpus, NliCatalog& catalog) {
  GrowingMatrix<uint64_t> views(root, "views", 1);
  std::string fingerprints;
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const NliVariant& variant = corpus.variants[i];
    VariantEntry& entry = catalog.variants[i];
    entry = {.derived = variant.derived,
             .fingerprint = fingerprint_of(variant, corpus),
             .absence = variant.absence};
    for (const Split split : kSplits) {
      views.append(variant.rows[split]);
      entry.rows[split] = std::ssize(variant.rows[split]);
    }
    fingerprints += entry.fingerprint;
  }
  views.flush();
  catalog.fingerprint = sha256(fingerprints);
}

void write_corpus(const fs::path& path, const ImportedPairs& corpus) {
  HighFive::File file = store_format::open(path.string(), HighFive::File::Truncate);
  HighFive::Group root = file.getGroup("/");
  NliCatalog catalog{.files = corpus.files, .skipped = corpus.skipped};
  write_pool(root, corpus, catalog);
  write_views(root, corpus, catalog);
  // A dataset, because attributes have no checksums.
  GrowingMatrix<uint8_t> text(root, "catalog", 1);
  text.append(catalog_text(catalog));
  text.flush();
  file.createAttribute("format", std::string(store_format::kPairsName));
  file.createAttribute("version", store_format::kPairsVersion);
  file.flush();
}

}  // namespace

void write_nli_store(const fs::path& path, const ImportedPairs& corpus) {
  StagedFile staged(path);
  try {
    write_corpus(staged.path(), corpus);
  } catch (const HighFive::Exception& error) {
    throw Error("cannot write {}: {}", path.string(), error.what());
  }
  staged.commit();
}

}  // namespace modex
