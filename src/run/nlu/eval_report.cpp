#include "run/nlu/eval_report.h"

#include <algorithm>

#include "core/format.h"
#include "infer/nlu/prediction_json.h"
#include "infer/nlu/scoring.h"
#include "report/study/csv_fields.h"
#include "text/out_of_scope.h"

namespace modex {
namespace {

namespace csv = reporting::csv;

constexpr const char* kIntentsFile = "intents.csv";
constexpr const char* kSlotsFile = "slots.csv";
constexpr const char* kErrorsFile = "errors.jsonl";

std::string header(bool of_intents) {
  return format_text("domain,{},support,predicted,right,precision,recall,f1{}",
                     of_intents ? "intent" : "slot", of_intents ? ",exact_match" : "");
}

std::string share(int64_t part, int64_t whole) {
  return csv::number(static_cast<double>(part) / static_cast<double>(whole));
}

// A team's data could well be called intents.csv.
fs::path checked(const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError("--out {} is not a folder", folder.string());
  std::string first_line;
  std::ifstream earlier(folder / kIntentsFile);
  if (std::getline(earlier, first_line) && first_line == header(true)) return folder;
  for (const char* file : {kIntentsFile, kSlotsFile, kErrorsFile}) {
    if (fs::exists(folder / file))
      throw InputError("{} would be overwritten; choose another --out", (folder / file).string());
  }
  return folder;
}

}  // namespace

EvalReport::EvalReport(const fs::path& folder)
    : folder_(checked(folder)), errors_(folder / kErrorsFile) {}

void EvalReport::add_slots(const Utterance& gold, const Utterance& parse) {
  // All under the true domain, so that the rows add up to the overall slot F1.
  for (const Slot& slot : gold.slots) ++slots_[{gold.domain, slot.name}].gold;
  for (const Slot& slot : parse.slots) {
    Counts& counts = slots_[{gold.domain, slot.name}];
    ++counts.predicted;
    counts.right += std::ranges::count(gold.slots, slot);
  }
}

void EvalReport::add(const Utterance& gold, const Prediction& predicted) {
  const Utterance& parse = predicted.parse;
  const Judgement judgement = judge(gold, predicted);
  Counts& intent = intents_[{gold.domain, gold.intent}];
  ++intent.gold;
  // An out-of-scope row that is rejected has been given its own label.
  ++(judgement.intent_right ? intent : intents_[{parse.domain, parse.intent}]).predicted;
  if (judgement.intent_right) ++intent.right;
  if (judgement.exact) ++intent.exact;

  if (!is_out_of_scope(gold.intent)) add_slots(gold, parse);
  if (judgement.exact) return;

  const char* wrong = !judgement.domain_right  ? "domain"
                      : judgement.intent_right ? "slots"
                                               : "intent";
  const Json error = {{"text", gold.text},
                      {"wrong", wrong},
                      {"confidence", predicted.intent_confidence},
                      {"gold", labels_to_json(gold)},
                      {"predicted", labels_to_json(parse)}};
  errors_.write(error.dump() + "\n");
}

std::string EvalReport::to_csv(const Table& table, bool of_intents) {
  std::string lines = header(of_intents) + "\n";
  for (const auto& [label, counts] : table) {
    const auto [gold, predicted, right, exact] = counts;
    lines +=
        format_text("{},{},{},{},{},{},{},{}{}\n", csv::text(label.first), csv::text(label.second),
                    gold, predicted, right, share(right, predicted), share(right, gold),
                    share(2 * right, gold + predicted), of_intents ? "," + share(exact, gold) : "");
  }
  return lines;
}

void EvalReport::write() {
  write_file(folder_ / kIntentsFile, to_csv(intents_, true));
  write_file(folder_ / kSlotsFile, to_csv(slots_, false));
  errors_.commit();
}

}  // namespace modex
