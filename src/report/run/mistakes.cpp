#include <algorithm>
#include <functional>

#include "core/format.h"
#include "report/draw/bars.h"
#include "report/draw/matrix.h"
#include "report/draw/numbers.h"
#include "report/run/sections.h"

namespace modex::reporting {

namespace {

using Confusion = RunEvaluation::Confusion;
using Counts = RunEvaluation::Counts;

constexpr size_t kMostBars = 30;
constexpr size_t kMostMatrixRows = 24;
constexpr size_t kMostIntentConfusions = 15;
constexpr size_t kUnfoldedErrors = 12;

Table::Row with_counts(Table::Row row, const Counts& counts) {
  row.emplace_back(grouped(counts.rows));
  for (const int64_t right : {counts.exact, counts.intent_right, counts.domain_right})
    row.emplace_back(percent(counts.share(right)));
  return row;
}

/// Keeps the domains that take part in the most mistakes, and merges the rest into one.
ConfusionMatrix domain_matrix(const std::vector<Confusion>& cells) {
  std::map<std::string, int64_t> mistakes;
  for (const auto& [gold, predicted, rows] : cells) {
    const int64_t wrong = gold.domain == predicted.domain ? 0 : rows;
    mistakes[gold.domain] += wrong;
    mistakes[predicted.domain] += wrong;
  }
  std::vector<std::string> kept;
  kept.reserve(mistakes.size());
  for (const auto& [name, count] : mistakes) kept.push_back(name);
  if (kept.size() > kMostMatrixRows) {
    std::ranges::stable_sort(kept, std::greater(),
                             [&](const std::string& name) { return mistakes.at(name); });
    kept.resize(kMostMatrixRows - 1);
    std::ranges::sort(kept);
  }

  ConfusionMatrix matrix{.labels = kept};
  if (kept.size() < mistakes.size())
    matrix.labels.push_back(format_text("({} others)", mistakes.size() - kept.size()));
  matrix.counts.assign(matrix.labels.size(), std::vector<int64_t>(matrix.labels.size()));
  const auto place = [&](const std::string& name) {
    return std::ranges::find(kept, name) - kept.begin();
  };
  for (const auto& [gold, predicted, rows] : cells)
    matrix.counts[place(gold.domain)][place(predicted.domain)] += rows;
  return matrix;
}

Html intent_confusions(const std::vector<Confusion>& cells) {
  std::vector<Confusion> wrong = cells;
  std::erase_if(wrong, [](const Confusion& cell) { return cell.gold == cell.predicted; });
  if (wrong.empty()) return paragraph("No intent was mistaken for another.");
  std::ranges::stable_sort(wrong, std::greater(), &Confusion::rows);
  wrong.resize(std::min(wrong.size(), kMostIntentConfusions));

  Table table{.header = {"most confused: gold intent", "predicted intent", "utterances",
                         "% of the gold intent"},
              .text_columns = 2};
  for (const auto& [gold, predicted, rows] : wrong) {
    Counts all;
    for (const Confusion& cell : cells) all.rows += cell.gold == gold ? cell.rows : 0;
    table.rows.push_back({muted(gold.domain) + " " + gold.intent,
                          muted(predicted.domain) + " " + predicted.intent, grouped(rows),
                          percent(all.share(rows))});
  }
  return table.html();
}

Html marked_if(bool wrong, const Html& text) {
  return wrong ? markup(R"(<span class="wrong">{}</span>)", {text}) : text;
}

/// Marks what `other` lacks.
Html answer_cell(const RunEvaluation::Answer& answer, const RunEvaluation::Answer& other) {
  Html cell = muted(marked_if(answer.label.domain != other.label.domain, answer.label.domain));
  cell += " " + marked_if(answer.label.intent != other.label.intent, answer.label.intent);
  for (const RunEvaluation::Slot& slot : answer.slots) {
    const bool wrong = std::ranges::find(other.slots, slot) == other.slots.end();
    cell += markup("<br>{}", {muted(marked_if(wrong, slot.name + ": " + slot.value))});
  }
  return cell;
}

}  // namespace

Html domains_section(const RunEvaluation& evaluation) {
  const auto by_name = evaluation.by_domain();
  if (by_name.empty()) return {};
  std::vector<std::pair<std::string, Counts>> domains(by_name.begin(), by_name.end());
  std::ranges::stable_sort(
      domains, {}, [](const auto& domain) { return domain.second.share(domain.second.exact); });

  Bars chart{.title = "Exact match on " + evaluation.split + ", %", .full_scale = 100};
  if (domains.size() > kMostBars) chart.title += format_text(", of the {} worst", kMostBars);
  Table domain_table{.header = {"domain", "utterances", "exact match %", "intent %", "domain %"}};
  for (const auto& [name, counts] : domains) {
    domain_table.rows.push_back(with_counts({name}, counts));
    if (chart.bars.size() == kMostBars) continue;
    const double exact = counts.share(counts.exact);
    chart.bars.push_back(
        {name, {{100 * exact, kBlue}}, percent(exact) + "% of " + grouped(counts.rows)});
  }

  Table intent_table{.header = domain_table.header, .text_columns = 2};
  intent_table.header.insert(intent_table.header.begin() + 1, "intent");
  for (const auto& [label, counts] : evaluation.intents)
    intent_table.rows.push_back(with_counts({label.domain, label.intent}, counts));
  return section("Scores per domain", chart.draw().html() +
                                          folded("Every domain", domain_table.html()) +
                                          folded("Every intent", intent_table.html()));
}

Html confusion_section(const RunEvaluation& evaluation) {
  if (evaluation.confusion.empty()) return {};
  const ConfusionMatrix matrix = domain_matrix(evaluation.confusion);
  std::string title = "Gold domain (row) by predicted domain (column)";
  if (evaluation.by_domain().size() > kMostMatrixRows) title += "; the others count as one domain";
  return section("Confusion matrix",
                 matrix.draw(title).html() + intent_confusions(evaluation.confusion));
}

Html errors_section(const RunEvaluation& evaluation) {
  if (evaluation.errors.empty()) return {};
  Table first{.header = {"utterance", "gold", "predicted", "confidence %"}, .text_columns = 3};
  Table rest = first;
  for (const auto& [text, confidence, gold, predicted] : evaluation.errors) {
    (first.rows.size() < kUnfoldedErrors ? first : rest)
        .rows.push_back({text, answer_cell(gold, predicted), answer_cell(predicted, gold),
                         percent(confidence)});
  }
  Html body = paragraph("The wrong answers that the model was surest of, with differences in red.");
  body += first.html();
  if (!rest.rows.empty()) body += folded(format_text("{} more", rest.rows.size()), rest.html());
  return section("Worst errors", body);
}

}  // namespace modex::reporting
