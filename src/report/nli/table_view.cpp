#include "report/nli/table_view.h"

#include <cmath>

#include "core/error.h"
#include "report/draw/numbers.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

Html entry_cell(const NliTable::Entry* entry) {
  if (entry == nullptr) return {};
  if (entry->runs.empty()) return muted("unfinished");
  Html cell = markup("<b>{}</b> {}", {percent(entry->accuracy.value()),
                                      muted(percent(entry->low) + "–" + percent(entry->high) +
                                            (entry->accuracy.count() == 1 ? " W" : ""))});
  std::string more = "train " + percent(entry->train_accuracy.value());
  if (entry->model.dispatched()) more += ", H " + fixed(entry->entropy.value(), 2);
  cell += second_line(more);
  if (std::ssize(entry->runs) < entry->planned_runs())
    cell += second_line(format_text("{} of {} seeds", entry->runs.size(), entry->planned_runs()));
  if (entry->collapsed > 0)
    cell += second_line(format_text("{} of {} collapsed", entry->collapsed, entry->runs.size()));
  const auto [accuracy, entropy] = entry->paper;
  if (!std::isfinite(accuracy)) return cell;
  return cell + second_line("paper, on SCI: " + fixed(100 * accuracy, 2) +
                            (std::isfinite(entropy) ? " (" + fixed(entropy, 2) + ")" : ""));
}

Html grid_of(const NliTable& table) {
  Table grid{.header = {"model"}};
  Table::Row majority = {"Majority class"};
  for (const NliTable::Column& column : table.columns) {
    grid.header.push_back(column.variant +
                          (column.derived ? second_line("derived, not SCI") : Html()));
    majority.emplace_back(percent(column.majority_rate.value()));
  }
  grid.rows.push_back(majority);
  for (const std::string& name : table.rows) {
    Table::Row row = {name};
    for (const NliTable::Column& column : table.columns)
      row.push_back(entry_cell(table.find(name, column.variant)));
    grid.rows.push_back(row);
  }
  return grid.html();
}

Html derived_warning(const NliTable& table) {
  std::vector<std::string> derived;
  for (const NliTable::Column& column : table.columns) {
    if (column.derived) derived.push_back(column.variant);
  }
  if (derived.empty()) return {};
  return warning("modex derived the splits of " + listing(derived) +
                 ". They are not the released SCI corpus, so their scores cannot be set against "
                 "the paper's: compare the order of the rows, and not the levels.");
}

}  // namespace

Html table_section(const NliTable& table, const std::string& split) {
  return section(
      "Accuracy on " + split + ", %",
      derived_warning(table) +
          paragraph("Each cell is the candidate that is best on dev, as the mean over its seeds. "
                    "The 95% interval is Student's t over the seeds. With a single seed it is "
                    "Wilson's over the pairs, marked W, which leaves out how much seeds differ. H "
                    "is the dispatch entropy in nats.") +
          grid_of(table) +
          markup("<p class=\"paper\"><b>The paper:</b> {}</p>\n",
                 {"Rosenbaum, Cases et al., “Dispatched Routing Networks”, give test accuracy on "
                  "SCI as the mean of five runs. Their entropy, in brackets, comes with no formula "
                  "or base, and may not be the same measure as H."}));
}

}  // namespace modex::reporting
