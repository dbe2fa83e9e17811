#include "cli/data.h"

#include <iostream>

#include "core/files.h"
#include "core/json.h"
#include "core/log.h"
#include "data/fetch.h"
#include "data/import.h"
#include "data/pairs/catalog.h"
#include "data/pairs/import.h"
#include "data/store.h"

namespace modex {
namespace {

Json splits_json(const PerSplit<int64_t>& rows) {
  Json splits = Json::object();
  for (const Split split : kSplits) {
    if (rows[split] > 0) splits[split_name(split)] = rows[split];
  }
  return splits;
}

void inspect_utterances(const StoreSummary& summary, bool json) {
  const Json splits = splits_json(summary.rows);
  if (json) {
    std::cout << Json{{"splits", splits},
                      {"domains", summary.domains},
                      {"intents", summary.intents},
                      {"slots", summary.slots},
                      {"fingerprint", summary.fingerprint}}
              << '\n';
    return;
  }
  for (const auto& [name, rows] : splits.items())
    std::cout << std::format("{:<8}{:>9} utterances\n", name, rows.get<int64_t>());
  std::cout << std::format("{} domains, {} intents, {} slots\n", summary.domains, summary.intents,
                           summary.slots);
}

Json pairs_json(const PairCatalog& catalog) {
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

void inspect_pairs(const PairCatalog& catalog, bool json) {
  if (json) {
    std::cout << pairs_json(catalog) << '\n';
    return;
  }
  std::cout << std::format("{:<10}{:>9}{:>9}{:>9}\n", "pairs", "train", "dev", "test");
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const VariantEntry& entry = catalog.variants[i];
    std::cout << std::format("{:<10}", kVariantNames[i]);
    if (!entry.absence.empty()) {
      std::cout << "absent: " << entry.absence << '\n';
      continue;
    }
    for (const int64_t rows : entry.rows.values) std::cout << std::format("{:>9}", rows);
    std::cout << (entry.derived ? "  derived by modex\n" : "  as given\n");
  }
  std::cout << std::format("{} signatures, {} constructions, {} skipped for the label '-'\n",
                           catalog.source_signatures, catalog.source_constructions,
                           catalog.skipped);
}

}  // namespace

void run_data_import(const ImportArguments& arguments) {
  const auto& [sources, out, signature_key, domains, seed] = arguments;
  const std::vector<fs::path> paths(sources.begin(), sources.end());
  if (!signature_key.empty() || std::ranges::any_of(paths, holds_pairs)) {
    import_pairs(paths, out, signature_key);
  } else {
    import_sources(paths, out);
  }
  note("wrote " + out);
  run_data_inspect(out, false);
}

void run_data_inspect(const std::string& path, bool json) {
  if (holds_pairs(path)) {
    inspect_pairs(read_pair_catalog(pair_store_for({.path = path})), json);
  } else {
    inspect_utterances(Store(store_for(path)).summary(), json);
  }
}

void run_data_fetch(const std::string& name) { std::cout << fetch_data(name).string() << '\n'; }

void run_data_generate(const std::string& out, SyntheticCorpus corpus) {
  write_synthetic_corpus(out, corpus);
  note(std::format("wrote {} synthetic sentence pairs to {}", corpus.rows, out));
}

}  // namespace modex
