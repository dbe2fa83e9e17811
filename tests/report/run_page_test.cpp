#include "core/json.h"
#include "run/reports.h"
#include "support/files.h"

namespace modex::run_page_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kOldSummary = R"({"steps": 1200, "epochs": 3, "best_epoch": 2,
  "parameters": 1234567, "ranks": 2, "seconds": 3723,
  "test": {"count": 40, "exact_match": 0.625, "slot_f1": 0.5}})";

/// Every name and text is `@`.
constexpr const char* kEvaluation = R"({"split": "test",
  "true_domain": {"count": 40, "exact_match": 0.775},
  "intents": [
    {"domain": "@", "intent": "a", "count": 10, "exact": 2, "intent_right": 4, "domain_right": 5},
    {"domain": "@", "intent": "@", "count": 30, "exact": 23, "intent_right": 30, "domain_right": 30}],
  "confusion": [
    {"domain": "@", "intent": "a", "predicted_domain": "@", "predicted_intent": "a", "count": 4},
    {"domain": "@", "intent": "a", "predicted_domain": "@", "predicted_intent": "@", "count": 1},
    {"domain": "@", "intent": "a", "predicted_domain": "iot", "predicted_intent": "@", "count": 5},
    {"domain": "@", "intent": "@", "predicted_domain": "@", "predicted_intent": "@", "count": 30}],
  "errors": [{"text": "@", "confidence": 0.987,
    "gold": {"domain": "@", "intent": "a", "slots": [{"name": "@", "value": "@"}]},
    "predicted": {"domain": "@", "intent": "@", "slots": []}}],
  "ranks": [{"rank": 0, "experts": ["@"], "shared_tokens": 1500, "expert_tokens": 2500,
             "state_bytes": 3000000}]})";

std::string step_line(int step) {
  return format_text(R"({{"step":{},"epoch":1,"loss":{},"seconds":0.1}})", step, step % 7) + "\n";
}

class RunPage : public testing::Test {
 protected:
  void write_finished_run(const std::string& name) {
    Json summary = Json::parse(kOldSummary);
    summary["architecture"] = "hybrid";
    summary["encoder"] = name;
    summary["update"] = {{"base", name}, {"domains", {{{"name", name}, {"reason", name}}}}};
    write_json(run / "summary.json", summary);
    const std::string quoted = Json(name).dump();
    std::string evaluation;
    for (const char c : std::string_view(kEvaluation))
      evaluation += c == '@' ? quoted.substr(1, quoted.size() - 2) : std::string(1, c);
    run.write("evaluation.json", evaluation);
  }

  std::string page() const { return read_file(write_report(run.path())); }

  TemporaryFolder run;
};

TEST_F(RunPage, ShowsEachPartOfAFinishedRun) {
  write_finished_run("alarm");
  run.write("metrics.jsonl",
            step_line(1) + R"({"step":1,"epoch":1,"dev":{"count":9,"exact_match":0.444}})");
  const std::string html = page();
  for (const char* expected : {"<b>62.5%</b>test exact match", "1.2M", "1:02:03", ">77.5<",
                               "exact match: 44.4", "62.5% of 40", "alarm → alarm: 35 of 40",
                               "alarm → iot: 5 of 40", R"(>5</td><td class="number">50.0<)",
                               ">98.7<", ">4.0k<", ">3.0MB<", "What the update trained"}) {
    EXPECT_THAT(html, HasSubstr(expected));
  }
  EXPECT_THAT(html,
              AllOf(Not(HasSubstr("http:")), Not(HasSubstr("src=")), Not(HasSubstr("nan\""))));
}

TEST_F(RunPage, KeepsLabelsAndUtterancesAsText) {
  write_finished_run("<script>\"x\" &amp; {}\n\x01</script>");
  EXPECT_THAT(page(), AllOf(HasSubstr("&lt;script&gt;&quot;x&quot; &amp;amp; {}\n\uFFFD&lt;/"),
                            Not(HasSubstr("<script")), Not(HasSubstr("\"x\""))));
}

TEST_F(RunPage, ShowsAnUnfinishedRunUpToItsLastWholeLine) {
  run.write("metrics.jsonl", step_line(1) + R"({"step":2,"epoch":1,"loss":null})" + "\n" +
                                 step_line(3) + R"({"step":4,"epoch":1,"lo)");
  EXPECT_THAT(page(), AllOf(HasSubstr("has not finished. It has logged 3 steps"),
                            HasSubstr("Training loss"), Not(HasSubstr("nan"))));
}

TEST_F(RunPage, ShowsAnOlderRunAndOneThatHasJustBegun) {
  run.write("run.json", "{}");
  EXPECT_THAT(page(), HasSubstr("It has logged 0 steps"));
  run.write("summary.json", kOldSummary);
  EXPECT_THAT(page(), AllOf(HasSubstr("62.5%"), Not(HasSubstr("Confusion"))));
}

TEST_F(RunPage, BoundsItsChartsForLongRunsAndManyDomains) {
  std::string log;
  for (int step = 1; step <= 3000; ++step) log += step_line(step);
  run.write("metrics.jsonl", log);
  run.write("summary.json", kOldSummary);
  Json confusion;
  for (int domain = 0; domain < 300; ++domain) {
    confusion.push_back({{"domain", format_text("d{}", domain)},
                         {"intent", "a"},
                         {"predicted_domain", "d0"},
                         {"predicted_intent", "a"},
                         {"count", domain < 278 ? 1 : 2}});
  }
  write_json(run / "evaluation.json", {{"confusion", confusion}});
  const std::string html = page();
  EXPECT_THAT(html, AllOf(HasSubstr("in means of 10 steps"), HasSubstr("d299 → d0: 2 of 2"),
                          HasSubstr("(277 others) → d0: 277 of 277")));
  EXPECT_LT(html.size(), 40'000U);
}

TEST_F(RunPage, RefusesOtherFoldersAndNamesADamagedFile) {
  EXPECT_THAT(input_error_of([&] { page(); }), HasSubstr("neither a run's folder nor a study's"));
  EXPECT_TRUE(files_in(run.path()).empty());
  run.write("summary.json", R"({"steps": "many"})");
  EXPECT_THAT(input_error_of([&] { page(); }), HasSubstr("summary.json"));
}

}  // namespace
}  // namespace modex::run_page_test
