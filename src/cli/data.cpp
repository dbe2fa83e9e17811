#include "cli/data.h"

#include <iostream>
#include <utility>

#include "core/files.h"
#include "core/json.h"
#include "core/log.h"
#include "data/fetch.h"
#include "data/import.h"
#include "data/inspection.h"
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

Json summary_json(const StoreSummary& summary) {
  return {{"splits", splits_json(summary.rows)},
          {"domains", summary.domains},
          {"intents", summary.intents},
          {"slots", summary.slots},
          {"fingerprint", summary.fingerprint}};
}

void print_summary(const StoreSummary& summary) {
  for (const Split split : kSplits) {
    if (summary.rows[split] > 0)
      std::cout << std::format("{:<8}{:>9} utterances\n", split_name(split), summary.rows[split]);
  }
  std::cout << std::format("{} domains, {} intents, {} slots\n", summary.domains, summary.intents,
                           summary.slots);
}

PerSplit<int64_t> total_of(const std::map<std::string, PerSplit<int64_t>>& intents) {
  PerSplit<int64_t> total;
  for (const auto& [intent, rows] : intents) {
    for (const Split split : kSplits) total[split] += rows[split];
  }
  return total;
}

void print_report_json(Json all, const DataReport& report) {
  all["sizes"] = Json::object();
  for (const auto& [domain, intents] : report.intents) {
    Json& sizes = all["sizes"][domain] = {{"splits", splits_json(total_of(intents))}};
    for (const auto& [intent, rows] : intents) sizes["intents"][intent] = splits_json(rows);
  }
  all["slot_sizes"] = Json::object();
  for (const auto& [slot, spans] : report.slots) all["slot_sizes"][slot] = splits_json(spans);
  for (const DataFinding& finding : report.findings)
    all["findings"][finding.name] = {{"count", finding.count}, {"examples", finding.examples}};
  all["warnings"] = report.warnings();
  all["errors"] = report.errors();
  // Paths need not be UTF-8.
  std::cout << all.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_report(const DataReport& report) {
  constexpr size_t kExamplesShown = 10;
  const auto print_row = [](const std::string& label, const auto& cells) {
    std::cout << std::format("{:>8}{:>8}{:>8}  {}\n", cells[0], cells[1], cells[2], label);
  };
  if (!report.intents.empty()) {
    std::cout << '\n';
    print_row("domain and intent", std::array{"train", "dev", "test"});
  }
  for (const auto& [domain, intents] : report.intents) {
    print_row(domain, total_of(intents).values);
    for (const auto& [intent, rows] : intents) print_row("  " + intent, rows.values);
  }
  for (const auto& [name, title, is_error, count, examples] : report.findings) {
    if (count == 0) continue;
    std::cout << std::format("\n{}: {}: {}\n", is_error ? "error" : "warning", title, count);
    const size_t shown = std::min(examples.size(), kExamplesShown);
    for (size_t i = 0; i < shown; ++i) std::cout << "  " << examples[i] << '\n';
    if (std::cmp_greater(count, shown)) std::cout << std::format("  and {} more\n", count - shown);
  }
  std::cout << std::format("\n{}, {}\n", count_of(report.warnings(), "warning"),
                           count_of(report.errors(), "error"));
}

void inspect_utterances(const fs::path& path, bool json) {
  fs::path store;
  try {
    store = store_for(path);
  } catch (const BadRowsError&) {
    const DataReport report = inspect_bad_source(path);
    json ? print_report_json(Json::object(), report) : print_report(report);
    throw;
  }
  const StoreSummary summary = Store(store).summary();
  if (json) {
    print_report_json(summary_json(summary), inspect_store(store));
    return;
  }
  print_summary(summary);
  print_report(inspect_store(store));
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
    if (!domains.empty() || seed != 0)
      throw InputError("--domains and --seed are for utterances, but these are sentence pairs");
    import_pairs(paths, out, signature_key);
    note("wrote " + out);
    inspect_pairs(read_pair_catalog(out), false);
    return;
  }
  import_sources(paths, out, {domains, seed});
  note("wrote " + out);
  print_summary(Store(out).summary());
  const int64_t warnings = inspect_store(out).warnings();
  std::cout << count_of(warnings, "warning")
            << (warnings > 0 ? std::format("; see `modex data inspect {}`\n", out) : "\n");
}

void run_data_inspect(const std::string& path, bool json) {
  if (holds_pairs(path)) {
    inspect_pairs(read_pair_catalog(pair_store_for({.path = path})), json);
  } else {
    inspect_utterances(path, json);
  }
}

void run_data_fetch(const std::string& name) { std::cout << fetch_data(name).string() << '\n'; }

void run_data_generate(const std::string& out, SyntheticCorpus corpus) {
  write_synthetic_corpus(out, corpus);
  note(std::format("wrote {} synthetic sentence pairs to {}", corpus.rows, out));
}

}  // namespace modex
