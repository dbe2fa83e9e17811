#include <cmath>
#include <deque>
#include <ostream>

#include "checkpoint/identity.h"
#include "core/format.h"
#include "core/log.h"
#include "data/nlu/known_domains.h"
#include "infer/nlu/saved_model.h"
#include "infer/nlu/scoring.h"
#include "run/nlu/scored_rows.h"
#include "run/release/diff_report.h"
#include "run/runtime.h"

namespace modex {
namespace {

std::vector<Domain> domains_of_either(const SavedModel& before, const SavedModel& after) {
  std::vector<Domain> domains;
  std::ranges::set_union(after.spec().domains, before.spec().domains, std::back_inserter(domains),
                         {}, &Domain::name, &Domain::name);
  return domains;
}

std::vector<IntentLabel> intents_only_in(const NluSpec& model, const NluSpec& other) {
  std::vector<IntentLabel> intents;
  for (const Domain& domain : model.domains) {
    const std::optional<int> twin = other.find_domain(domain.name);
    for (const std::string& intent : domain.intents) {
      if (!twin || !std::ranges::binary_search(other.domains[*twin].intents, intent))
        intents.push_back({domain.name, intent});
    }
  }
  return intents;
}

// A gate that passes because it never looked is worse than none.
void check_gate_can_fail(const ScoredRows& rows, const NluSpec& before, const std::string& data) {
  const auto is_old = [&](const Domain& domain) {
    return before.find_domain(domain.name).has_value();
  };
  if (std::ranges::any_of(rows.domains, is_old)) return;
  throw InputError("no regression could show: the old model has none of the domains of {}: {}",
                   data, listing(names_of(rows.domains)));
}

void warn_of_unseen_updates(const DiffReport& report, const std::string& data) {
  std::vector<std::string> unseen;
  for (const std::string& domain : report.updated) {
    if (!report.comparison.domains.contains(domain)) unseen.push_back(domain);
  }
  if (unseen.empty()) return;
  note(format_text("warning: no rows of {} were scored for these updated domains: {}", data,
                   listing(unseen)));
}

bool passes(const DiffReport& report, const DiffArguments& arguments) {
  std::vector<std::string> failures;
  if (arguments.max_regressions && report.regressions() > *arguments.max_regressions) {
    failures.push_back(format_text("the regressions number {}, and --max-regressions is {}",
                                   report.regressions(), *arguments.max_regressions));
  }
  const auto check = [&](std::string_view metric, std::string_view flag,
                         std::optional<double> limit) {
    if (!limit) return;
    const double value =
        100 * std::ranges::find(report.new_rejections, metric, &Scores::Metric::name)->value;
    if (std::isnan(value))
      throw InputError("{} cannot be checked: no scored row counts towards {}", flag, metric);
    constexpr double kRounding = 1e-9;
    if ((flag.starts_with("--min") ? *limit - value : value - *limit) > kRounding)
      failures.push_back(format_text("{} is {:.2f}%, and {} is {}", metric, value, flag, *limit));
  };
  check(RejectionScorer::kRecall, "--min-oos-recall", arguments.min_oos_recall);
  check(RejectionScorer::kFalseRejections, "--max-false-rejections",
        arguments.max_false_rejections);
  check(RejectionScorer::kCalibrationError, "--max-calibration-error",
        arguments.max_calibration_error);
  for (const std::string& failure : failures) note("failed: " + failure);
  return failures.empty();
}

}  // namespace

int run_diff(MpiSession& session, const DiffArguments& arguments, std::ostream& out) {
  const EvalArguments& scoring = arguments.scoring;
  Channel& channel = session.world().channel();
  check_same_model(channel, arguments.old_model);
  check_same_model(channel, arguments.new_model);
  const DeviceKind device =
      device_for_model(device_for_model(scoring.device, arguments.old_model), arguments.new_model);
  const Runtime runtime(session, {.device = device,
                                  .precision = Precision::kFp32,
                                  .parallel = {.communicator = scoring.communicator}});
  const SavedModel before(arguments.old_model);
  const SavedModel after(arguments.new_model);
  const std::vector<Domain> domains = domains_of_either(before, after);
  ScoredRows rows(channel, scoring, domains);
  if (const std::string renamed = renamed_domains(domains, rows.domains); !renamed.empty())
    throw InputError("{}", renamed);
  if (arguments.max_regressions) check_gate_can_fail(rows, before.spec(), scoring.data);
  rows.check_unseen({before.folder, before.spec().domains, scoring.source.split_seed, true});
  rows.check_unseen({after.folder, after.spec().domains, scoring.source.split_seed});
  session.set_timeout(ParallelConfig{}.timeout_seconds);
  if (channel.is_root()) note("layout: " + runtime.describe());

  DiffReport report;
  report.split = rows.name;
  report.added_intents = intents_only_in(after.spec(), before.spec());
  report.removed_intents = intents_only_in(before.spec(), after.spec());
  report.comparison.both_route = before.spec().heads_per_domain && after.spec().heads_per_domain;
  report.shared_layers_changed = !before.differences(after, before.shared).empty();
  for (const Domain& domain : domains) {
    if (!before.has_same_domain(after, domain.name)) report.updated.insert(domain.name);
  }

  // One model at a time, so that it needs no more memory than `eval`.
  std::deque<Prediction> earlier;
  RejectionScorer of_old;
  RejectionScorer of_new;
  rows.evaluation.on_row = [&](const Utterance& gold, const Prediction& predicted) {
    of_old.add(gold, predicted);
    earlier.push_back(predicted);
  };
  evaluate(*ShardedNluModel::load(before.folder, runtime.context()), rows.service, rows.evaluation);
  rows.evaluation.on_row = [&](const Utterance& gold, const Prediction& predicted) {
    report.comparison.add(gold, earlier.front(), predicted);
    earlier.pop_front();
    of_new.add(gold, predicted);
  };
  evaluate(*ShardedNluModel::load(after.folder, runtime.context()), rows.service, rows.evaluation);
  if (!channel.is_root()) return 0;

  report.old_rejections = of_old.metrics();
  report.new_rejections = of_new.metrics();
  warn_of_unseen_updates(report, scoring.data);
  out << (scoring.json ? report.to_json().dump() + "\n" : report.to_text()) << std::flush;
  return passes(report, arguments) ? 0 : 1;
}

}  // namespace modex
