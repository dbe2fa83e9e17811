#include "run/release/diff_report.h"

#include "core/format.h"
#include "infer/nlu/prediction_json.h"
#include "report/scores_format.h"
#include "text/unicode.h"

namespace modex {
namespace {

using Answers = std::vector<ChangedAnswer>;

struct DiffCounts {
  int64_t rows = 0;
  int64_t right_before = 0;
  int64_t right_after = 0;
  int64_t fixed = 0;
  int64_t broken = 0;

  DiffCounts& add(const DomainComparison& domain) {
    rows += domain.rows;
    right_before += domain.right_before;
    right_after += domain.right_after;
    fixed += std::ssize(domain.fixed);
    broken += std::ssize(domain.broken);
    return *this;
  }
  double share(int64_t right) const {
    return static_cast<double>(right) / static_cast<double>(rows);
  }
  Json to_json() const {
    return {{"count", rows},
            {"old_exact_match", share(right_before)},
            {"new_exact_match", share(right_after)},
            {"fixes", fixed},
            {"regressions", broken}};
  }
  std::string to_row(const std::string& name, size_t width, std::string_view remark) const {
    return format_text("{:<{}}{:>8}{:>8.2f}{:>8.2f}{:>8}{:>8}{}\n", name, width, rows,
                       100 * share(right_before), 100 * share(right_after), fixed, broken, remark);
  }
};

DiffCounts total_of(const ModelComparison& comparison) {
  DiffCounts total;
  for (const auto& [name, domain] : comparison.domains) total.add(domain);
  return total;
}

Json answers_to_json(const Answers& answers) {
  Json list = Json::array();
  for (const auto& [gold, before, after, cause] : answers) {
    list.push_back({{"text", gold.text},
                    {"cause", cause},
                    {"gold", labels_to_json(gold)},
                    {"old", labels_to_json(before)},
                    {"new", labels_to_json(after)}});
  }
  return list;
}

// Texts are quoted as in JSON, so that none can steer a terminal or pass for a line of the report.
std::string labels_to_text(const Utterance& parse) {
  std::string text = parse.domain + " / " + parse.intent;
  for (const auto& [name, range] : parse.slots)
    text += format_text("  {}={}", name, Json(slice(parse.text, range)).dump());
  return text;
}

std::string answers_to_text(std::string_view heading, const Answers& answers, size_t most) {
  if (answers.empty()) return "";
  std::string text = format_text("\n{}:\n", heading);
  for (size_t i = 0; i < std::min(most, answers.size()); ++i) {
    const auto& [gold, before, after, cause] = answers[i];
    text += format_text("  {} (by the {})\n    old: {}\n    new: {}\n", Json(gold.text).dump(),
                        cause, labels_to_text(before), labels_to_text(after));
  }
  if (answers.size() > most)
    text += format_text("  and {} more; --json lists all\n", answers.size() - most);
  return text;
}

Json intents_to_json(const std::vector<IntentLabel>& intents) {
  Json list = Json::array();
  for (const auto& [domain, name] : intents) list.push_back({{"domain", domain}, {"intent", name}});
  return list;
}

std::string intents_to_text(std::string_view heading, const std::vector<IntentLabel>& intents) {
  std::string text = intents.empty() ? "" : format_text("\n{}:\n", heading);
  for (const auto& [domain, name] : intents) text += format_text("  {} / {}\n", domain, name);
  return text;
}

}  // namespace

int64_t DiffReport::regressions() const { return total_of(comparison).broken; }

Json DiffReport::to_json() const {
  Json json = {{"split", split}};
  json.update(total_of(comparison).to_json());
  for (size_t i = 0; i < new_rejections.size(); ++i) {
    json["old_" + old_rejections[i].name] = old_rejections[i].value;
    json["new_" + new_rejections[i].name] = new_rejections[i].value;
  }
  json["shared_layers_changed"] = shared_layers_changed;
  json["added_intents"] = intents_to_json(added_intents);
  json["removed_intents"] = intents_to_json(removed_intents);
  json["domains"] = Json::object();
  for (const auto& [name, domain] : comparison.domains) {
    Json& entry = json["domains"][name] = DiffCounts().add(domain).to_json();
    entry["updated"] = updated.contains(name);
    entry["fixed"] = answers_to_json(domain.fixed);
    entry["broken"] = answers_to_json(domain.broken);
  }
  return json;
}

std::string DiffReport::to_text() const {
  constexpr size_t kBrokenShown = 20;
  constexpr size_t kFixedShown = 5;
  size_t width = 9;
  for (const auto& [name, domain] : comparison.domains) width = std::max(width, name.size());
  std::string text = format_text("exact match on {}\n{:<{}}{:>8}{:>8}{:>8}{:>8}{:>8}\n",
                                 split == "all" ? "all rows" : split, "domain", width, "rows",
                                 "old %", "new %", "fixed", "broken");
  for (const auto& [name, domain] : comparison.domains)
    text += DiffCounts().add(domain).to_row(name, width, updated.contains(name) ? "  updated" : "");
  text += total_of(comparison).to_row("(total)", width, "");
  for (size_t i = 0; i < new_rejections.size(); ++i) {
    text += format_text("{:<{}}{:>8}{:>8}\n", new_rejections[i].name, width + 8,
                        value_to_text(old_rejections[i]), value_to_text(new_rejections[i]));
  }
  if (shared_layers_changed) text += "The shared layers differ, so any answer can change.\n";
  text += intents_to_text("added intents", added_intents) +
          intents_to_text("removed intents", removed_intents);
  for (const auto& [name, domain] : comparison.domains)
    text += answers_to_text("broken in " + name, domain.broken, kBrokenShown);
  for (const auto& [name, domain] : comparison.domains)
    text += answers_to_text("fixed in " + name, domain.fixed, kFixedShown);
  return text;
}

}  // namespace modex
