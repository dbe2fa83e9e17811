#include <cmath>

#include "core/format.h"
#include "report/draw/numbers.h"
#include "report/study/sections.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

Html exact_match_cell(const VariantResults& variant, const TimestepResults& step) {
  Html cell = share_cell(step.exact_match);
  if (cell.empty()) return cell;
  if (step.exact_match.runs < step.planned_runs)
    cell += second_line(format_text("{} of {} runs", step.exact_match.runs, step.planned_runs));
  const double paper = paper_figures(variant.design, step.timestep).exact_match;
  return std::isfinite(paper) ? cell + second_line("paper " + percent(paper)) : cell;
}

Html change_cell(const VariantResults& /*variant*/, const TimestepResults& step) {
  const auto& [first, median, third] = step.untouched_change;
  if (median.count() == 0) return {};
  return markup("<b>{}</b> {}",
                {points(median.value()),
                 muted(format_text("{} to {}, IQR {}", points(first.value()), points(third.value()),
                                   percent(third.value() - first.value())))});
}

Html added_cell(const VariantResults& /*variant*/, const TimestepResults& step) {
  const PooledShare& share = step.added_intents;
  if (share.rows == 0) return {};
  return share_cell(share) + " " + muted("· " + counted(share.rows, "row"));
}

Html added_intents_table(const StudyResults& study) {
  std::map<VariantResults::AddedIntent, int64_t> rows_per_run;
  Table table{.header = {"intent", "trial", "timestep", "rows"}};
  for (const VariantResults& variant : study.variants) {
    table.header.emplace_back(variant.name);
    for (const auto& [added, share] : variant.added_intents) {
      int64_t& rows = rows_per_run[added];
      if (share.runs > 0) rows = share.rows / share.runs;
    }
  }
  for (const auto& [added, rows] : rows_per_run) {
    Table::Row row = {muted(added.domain) + " " + added.intent, std::to_string(added.trial),
                      timestep_title(added.timestep), grouped(rows)};
    for (const VariantResults& variant : study.variants) {
      const auto found = variant.added_intents.find(added);
      row.emplace_back(
          percent(found == variant.added_intents.end() ? kMissing : found->second.value()));
    }
    table.rows.push_back(row);
  }
  return table.html();
}

/// Drops t=0, where nothing has been added or changed yet.
Plot without_start(Plot plot, const StudyResults& study) {
  if (study.timesteps.size() < 2 || study.timesteps.front() != 0) return plot;
  plot.categories.erase(plot.categories.begin());
  for (Plot::Series& series : plot.series) {
    for (Plot::Point& point : series.points) point.x -= 1;
  }
  return plot;
}

}  // namespace

Plot exact_match_plot(const StudyResults& study) {
  Plot plot = timestep_plot(study, format_text("Exact match on {}, %, with 95% intervals",
                                               study.reports_dev ? "dev" : "test"));
  plot.height = 360;
  add_variants(plot, study, [](const auto& step) { return point_of_share(step.exact_match); });
  for (size_t variant = 0; variant < study.variants.size(); ++variant)
    add_paper(plot, study, variant, &PaperFigures::exact_match);
  return plot;
}

Html exact_match_section(const StudyResults& study) {
  const Plot plot = exact_match_plot(study);
  Html body = paragraph("No cell has scores yet.");
  if (plot.has_points()) {
    body =
        paragraph(
            "Each point pools the rows of all trials and seeds, and its bar is Wilson's binomial "
            "interval for that many rows. Trials and seeds share most of their test rows, so the "
            "real uncertainty is larger.") +
        plot.draw().html() + timestep_table(study, exact_match_cell);
  }
  return section("1. Exact match",
                 body + paper_note("Dense starts at 72.0 and Individual at 68.5. Hybrid loses 0.6 "
                                   "points to end at 69.3, MOE ends at 69.1, and SUE loses 3. Its "
                                   "intervals are ±0.8 to ±0.9. It names no method, but pooling "
                                   "the rows of its four trials gives that width."));
}

Html untouched_section(const StudyResults& study) {
  Plot plot = timestep_plot(study, "Change in a domain's exact match since t=0, in points");
  plot.joined = false;
  plot.levels = {{.y = 0}};
  add_variants(plot, study, [](const TimestepResults& step) -> Plot::Point {
    const auto& [first, median, third] = step.untouched_change;
    return {.y = 100 * median.value(), .low = 100 * first.value(), .high = 100 * third.value()};
  });
  Html body = paragraph("This needs finished cells at t=0 and at a later timestep.");
  if (plot.has_points()) {
    body =
        paragraph(
            "The median and the quartiles over the domains that gain no intent at any timestep, "
            "taken in each run and then averaged. With frozen weights, only routing moves them.") +
        without_start(plot, study).draw().html() + timestep_table(study, change_cell);
  }
  return section("2. Untouched domains",
                 body + paper_note("Dense has a median of −0.4 to −1.1 and an interquartile range "
                                   "(IQR) of 1.3 to 1.8. Hybrid's median is −0.1 at worst, and its "
                                   "IQR 0.50 to 0.78."));
}

Html added_intents_section(const StudyResults& study) {
  Plot plot = timestep_plot(study, "Exact match on the added intents, %, with 95% intervals");
  plot.joined = false;
  add_variants(plot, study, [](const auto& step) { return point_of_share(step.added_intents); });
  Html body = paragraph("This needs finished cells at a timestep after t=0.");
  if (plot.has_points()) {
    body = paragraph(
               "Each intent is scored at the timestep that adds it; t=2 adds a whole domain. Mind "
               "the row counts, which are summed over trials and seeds.") +
           without_start(plot, study).draw().html() + timestep_table(study, added_cell) +
           folded("Every added intent", added_intents_table(study));
  }
  return section("7. Newly added intents",
                 body + paper_note("It gives no figures, but finds that new intents do worse the "
                                   "more of a model is frozen."));
}

}  // namespace modex::reporting
