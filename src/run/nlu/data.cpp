
#include <ostream>
#include <utility>

#include "core/files.h"
#include "core/format.h"
#include "core/json.h"
#include "core/log.h"
#include "data/nlu/import.h"
#include "data/nlu/inspection.h"
#include "data/service/nlu_store.h"
#include "infer/nlu/description.h"
#include "run/nlu/commands.h"
#include "run/splits_json.h"
#include "train/encoder_source.h"

namespace modex {
namespace {

Json summary_json(const NluSummary& summary) {
  return {{"splits", splits_json(summary.rows)},
          {"domains", summary.domains},
          {"intents", summary.intents},
          {"slots", summary.slots},
          {"fingerprint", summary.fingerprint}};
}

void print_summary(const NluSummary& summary, std::ostream& out) {
  for (const Split split : kSplits) {
    if (summary.rows[split] > 0)
      out << format_text("{:<8}{:>9} utterances\n", split_name(split), summary.rows[split]);
  }
  out << format_text("{} domains, {} intents, {} slots\n", summary.domains, summary.intents,
                     summary.slots);
}

PerSplit<int64_t> total_of(const std::map<std::string, PerSplit<int64_t>>& intents) {
  PerSplit<int64_t> total;
  for (const auto& [intent, rows] : intents) {
    for (const Split split : kSplits) total[split] += rows[split];
  }
  return total;
}

void print_report_json(Json all, const DataReport& report, std::ostream& out) {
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
  out << all.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_report(const DataReport& report, std::ostream& out) {
  constexpr size_t kExamplesShown = 10;
  const auto print_row = [&](const std::string& label, const auto& cells) {
    out << format_text("{:>8}{:>8}{:>8}  {}\n", cells[0], cells[1], cells[2], label);
  };
  if (!report.intents.empty()) {
    out << '\n';
    print_row("domain and intent", std::array{"train", "dev", "test"});
  }
  for (const auto& [domain, intents] : report.intents) {
    print_row(domain, total_of(intents).values);
    for (const auto& [intent, rows] : intents) print_row("  " + intent, rows.values);
  }
  for (const auto& [name, title, is_error, count, examples] : report.findings) {
    if (count == 0) continue;
    out << format_text("\n{}: {}: {}\n", is_error ? "error" : "warning", title, count);
    const size_t shown = std::min(examples.size(), kExamplesShown);
    for (size_t i = 0; i < shown; ++i) out << "  " << examples[i] << '\n';
    if (std::cmp_greater(count, shown)) out << format_text("  and {} more\n", count - shown);
  }
  out << format_text("\n{}, {}\n", count_of(report.warnings(), "warning"),
                     count_of(report.errors(), "error"));
}

}  // namespace

void nlu_import(const ImportArguments& arguments, std::ostream& out) {
  const std::vector<fs::path> paths(arguments.sources.begin(), arguments.sources.end());
  const std::string& store = arguments.out;
  import_nlu(paths, store, {arguments.domains, arguments.seed, arguments.source});
  note("wrote " + store);
  print_summary(NluStore(store).summary(), out);
  const int64_t warnings = inspect_store(store).warnings();
  out << count_of(warnings, "warning")
      << (warnings > 0 ? format_text("; see `modex data inspect {}`\n", store) : "\n");
}

void nlu_inspect(const InspectArguments& arguments, std::ostream& out) {
  fs::path store;
  try {
    store = nlu_store_for(arguments.path, {}, arguments.source);
  } catch (const BadRowsError&) {
    const DataReport report = inspect_bad_source(arguments.path, arguments.source);
    arguments.json ? print_report_json(Json::object(), report, out) : print_report(report, out);
    throw;
  }
  const NluSummary summary = NluStore(store).summary();
  if (arguments.json) return print_report_json(summary_json(summary), inspect_store(store), out);
  print_summary(summary, out);
  print_report(inspect_store(store), out);
}

void nlu_prepare(const RunConfig& config, std::ostream& out) {
  const fs::path store = fs::absolute(nlu_store_for(config.data));
  const bool has_rows = NluStore(store, config.data.view).summary().rows[Split::kTrain] > 0;
  if (!has_rows) throw InputError("data.path {} has no training rows", config.data.path);
  out << "store    " << store.string() << '\n';

  if (!config.train.start_from.empty()) {
    NluDescription::read(config.train.start_from);
    out << "model    " << config.train.start_from << '\n';
  } else if (config.model.encoder != "scratch") {
    const EncoderSource encoder = find_pretrained(config.model.encoder);
    out << "encoder  " << encoder.folder << '\n';
  }
}

std::string nlu_fingerprint(const DataConfig& data) {
  return NluStore(nlu_store_for(data)).summary().fingerprint;
}

}  // namespace modex
