#include "core/json.h"
#include "run/reports.h"
#include "support/files.h"

namespace modex::study_page_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A cell of a made-up study, by default the paper's Hybrid.
struct MadeCell {
  std::string variant = "Hybrid";
  std::string candidate;
  int trial = 0;
  std::optional<int> timestep = 0;
  std::vector<std::string> overrides;
  bool finished = true;
  std::string architecture = "hybrid";
  std::string router = "classifier";
  bool label = true;
  double dev = 0.5;
  double test = 0.5;
  int rows = 100;
  double flops = 1;
  int parameters = 1;
  /// Of ten rows each, in the domains d0, d1 and so on. d0 gains its intent at t=1, and d1 at t=4.
  std::vector<int> exact;
};

Json summary_of(const MadeCell& cell) {
  Json summary = Json::parse(R"({"steps": 9, "epochs": 3, "best_epoch": 2, "parameters": 5,
    "ranks": 1, "seconds": 1.5, "encoder": "scratch", "cost": {"shared_share": 0.6}})");
  summary["dev"] = {{"count", 50}, {"exact_match", cell.dev}, {"slot_f1", 1 - cell.dev}};
  summary["test"] = {{"count", cell.rows}, {"exact_match", cell.test}};
  summary["architecture"] = cell.architecture;
  summary["router"] = cell.router;
  summary["out_of_domain_label"] = cell.label;
  summary["cost"]["training_flops"] = cell.flops;
  summary["cost"]["inference_parameters"] = cell.parameters;
  if (!cell.timestep) return summary;
  summary["schedule"] = {{"timestep", *cell.timestep}, {"trial", cell.trial}};
  summary["schedule"]["added_intents"] = Json::parse(R"([
    {"domain": "d0", "intent": "a", "timestep": 1}, {"domain": "d1", "intent": "a", "timestep": 4}])");
  return summary;
}

Json evaluation_of(const MadeCell& cell) {
  Json evaluation = {{"true_domain", {{"count", cell.rows}, {"exact_match", cell.test + 0.1}}},
                     {"layers", {{{"layer", 1}, {"prototype", cell.test}, {"gmm", cell.dev}}}}};
  for (size_t domain = 0; domain < cell.exact.size(); ++domain) {
    Json row = Json::parse(R"({"intent": "a", "count": 10, "intent_right": 9, "domain_right": 9})");
    row["domain"] = format_text("d{}", domain);
    row["exact"] = cell.exact[domain];
    evaluation["intents"].push_back(row);
  }
  return evaluation;
}

class StudyPage : public testing::Test {
 protected:
  void add(const MadeCell& cell, std::string run = "") {
    if (run.empty()) run = format_text("runs/{}", plan["cells"].size());
    plan["cells"].push_back({{"run", run},
                             {"variant", cell.variant},
                             {"candidate", cell.candidate},
                             {"seed", 1},
                             {"trial", cell.trial},
                             {"timestep", cell.timestep ? Json(*cell.timestep) : Json()},
                             {"overrides", cell.overrides}});
    if (!cell.finished) return;
    write_json(study / run / "summary.json", summary_of(cell));
    write_json(study / run / "evaluation.json", evaluation_of(cell));
  }

  void report() {
    write_json(study / "study.json", plan);
    page = read_file(write_report(study.path()));
    results = read_json(study / "results.json");
  }

  const Json& at(const std::string& path) const { return results.at(Json::json_pointer(path)); }
  void expect_near(const std::string& path, double expected) const {
    EXPECT_NEAR(at(path).get<double>(), expected, 1e-4) << path;
  }

  TemporaryFolder study;
  Json plan = {{"format", "modex-study"}, {"version", 1}, {"cells", Json::array()}};
  std::string page;
  Json results;
};

TEST_F(StudyPage, PoolsTheRowsOfAllTrials) {
  add({.trial = 0, .dev = 0.2, .test = 0.9, .rows = 50});
  add({.trial = 1, .dev = 0.4, .test = 0.5, .rows = 150});
  add({.trial = 2, .finished = false});
  report();
  // Wilson's interval for 120 of 200 is 0.5981 ± 0.0673.
  expect_near("/variants/0/timesteps/0/exact_match/value", 0.6);
  expect_near("/variants/0/timesteps/0/exact_match/low", 0.5308);
  expect_near("/variants/0/timesteps/0/exact_match/high", 0.6654);
  expect_near("/variants/0/timesteps/0/true_domain_exact_match/value", 0.7);
  expect_near("/variants/0/timesteps/0/shared_share", 0.6);
  expect_near("/variants/0/layers/0/prototype", 0.7);
  expect_near("/variants/0/layers/0/gmm", 0.3);
  EXPECT_THAT(page, AllOf(HasSubstr("2 of 3 cells have finished"), HasSubstr("2 of 3 runs")));
  EXPECT_THAT(read_file(study / "exact_match.svg"),
              AllOf(HasSubstr("Hybrid: 60.0 (53.1 to 66.5)"), HasSubstr("in the paper: 69.9")));
}

TEST_F(StudyPage, SelectsOnDevOverTheCellsThatAllCandidatesFinished) {
  add({.candidate = "a", .trial = 0, .dev = 0.5, .test = 0.876});
  add({.candidate = "a", .trial = 1, .dev = 0.9, .test = 0.876});
  add({.candidate = "b", .trial = 0, .dev = 0.6, .test = 0.3});
  add({.candidate = "b", .trial = 1, .finished = false});
  report();
  EXPECT_EQ(at("/variants/0/selection/selected"), "b");
  EXPECT_EQ(at("/variants/0/selection/compared_cells"), 1);
  expect_near("/variants/0/timesteps/0/exact_match/value", 0.3);
  EXPECT_THAT(page, AllOf(HasSubstr("may still change"), Not(HasSubstr(">87.6"))));
  EXPECT_THAT(read_file(study / "results.csv"), Not(HasSubstr("0.876")));

  write_json(study / "runs/3/summary.json", summary_of({.trial = 1, .dev = 0.7}));
  report();
  EXPECT_EQ(at("/variants/0/selection/selected"), "a");
  expect_near("/variants/0/selection/candidates/1/mean_dev", 0.65);
  EXPECT_THAT(page, Not(HasSubstr("may still change")));
}

TEST_F(StudyPage, SeparatesUntouchedDomainsFromAddedIntents) {
  add({.trial = 0, .timestep = 0, .exact = {0, 9, 5, 5, 5, 5}});
  add({.trial = 0, .timestep = 1, .exact = {7, 0, 3, 5, 6, 9}});
  add({.trial = 1, .timestep = 0, .exact = {0, 9, 2, 2, 2, 2}});
  add({.trial = 1, .timestep = 1, .exact = {2, 0, 1, 1, 1, 1}});
  report();
  // The changes -0.2, 0, 0.1 and 0.4 have the quartiles -0.05, 0.05 and 0.175. Trial 1's are -0.1.
  expect_near("/variants/0/timesteps/1/untouched_change/q1", -0.075);
  expect_near("/variants/0/timesteps/1/untouched_change/median", -0.025);
  expect_near("/variants/0/timesteps/1/untouched_change/q3", 0.0375);
  expect_near("/variants/0/timesteps/1/added_intents_exact_match/value", 0.45);
  expect_near("/variants/0/timesteps/1/added_intents_exact_match/rows", 20);
  EXPECT_EQ(at("/variants/0/added_intents").size(), 2U);
}

TEST_F(StudyPage, TakesRatiosToTheNearestDenseOnTheSameTrials) {
  add({.variant = "Deep", .overrides = {"model.layers=8"}, .architecture = "dense", .flops = 99});
  add({.variant = "Dense", .architecture = "dense", .flops = 10, .parameters = 100});
  add({.variant = "Dense", .trial = 1, .finished = false});
  add({.flops = 25, .parameters = 750});
  add({.trial = 1, .flops = 1000});
  report();
  EXPECT_EQ(at("/variants/2/baseline"), "Dense");
  expect_near("/variants/2/timesteps/0/flops_ratio", 2.5);
  expect_near("/variants/2/timesteps/0/memory_ratio", 7.5);
  EXPECT_THAT(page, HasSubstr("7.5× (paper 8×)"));
}

TEST_F(StudyPage, PairsHybridsThatDifferOnlyInTheLabel) {
  add({.variant = "Head", .router = "head", .test = 0.9});
  add({.variant = "Mixed", .overrides = {"model.mixing=2"}, .test = 0.8});
  add({.test = 0.62});
  add({.trial = 1, .test = 0.1});
  add({.variant = "Plain", .overrides = {"model.ood_ratio=0"}, .label = false, .test = 0.6});
  report();
  ASSERT_EQ(at("/out_of_domain_label").size(), 1U);
  EXPECT_EQ(at("/out_of_domain_label/0/with"), "Hybrid");
  expect_near("/out_of_domain_label/0/timesteps/0/gain", 0.02);
  EXPECT_THAT(page, HasSubstr("<b>+2.0</b><br><small>paper +1.5"));
  EXPECT_TRUE(at("/variants/0/timesteps/0/paper/exact_match").is_null()) << "it has no head router";
}

TEST_F(StudyPage, WorksWithoutTimestepsOrFinishedCells) {
  add({.timestep = std::nullopt, .finished = false});
  report();
  EXPECT_THAT(page, HasSubstr("No cell has scores yet"));
  add({.trial = 1, .timestep = std::nullopt});
  report();
  EXPECT_TRUE(at("/variants/0/timesteps/0/timestep").is_null());
  expect_near("/variants/0/timesteps/0/exact_match/value", 0.5);
  EXPECT_THAT(page, AllOf(HasSubstr("all data"), Not(HasSubstr("nan"))));
}

TEST_F(StudyPage, KeepsLabelsAsTextAndEscapesLinks) {
  const std::string run = "a:b \"c\"#?%/t0";
  add({.variant = "=cmd|\"x\",\n<script>", .candidate = "@SUM(1)"}, run);
  write_run_report(study / run);
  report();
  EXPECT_THAT(page, AllOf(HasSubstr(R"(href="a%3Ab%20%22c%22%23%3F%25/t0/report.html")"),
                          HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script"))));
  EXPECT_THAT(read_file(study / "exact_match.svg"), Not(HasSubstr("<script")));
  const std::string csv = read_file(study / "results.csv");
  EXPECT_EQ(csv.substr(csv.find('\n') + 1), R"csv("'=cmd|""x"",
<script>","'@SUM(1)",1,0,0,"a:b ""c""#?%/t0",true,true,"hybrid","classifier","scratch",true,)csv"
                                            "50,0.5,,0.5,,100,0.5,,,,0.6,1,,1,0.6,9,3,2,1.5\n");
}

TEST_F(StudyPage, RefusesANewerVersionAndRunsOutsideTheFolder) {
  add({.finished = false});
  for (const char* run : {"../other", "runs/../../other", "/other", ""}) {
    plan["cells"][0]["run"] = run;
    EXPECT_THAT(input_error_of([&] { report(); }), HasSubstr("is not inside the study"));
  }
  plan["version"] = 2;
  EXPECT_THAT(input_error_of([&] { report(); }), HasSubstr("is of version 2"));
  EXPECT_THAT(files_in(study.path()), testing::ElementsAre("study.json"));
}

}  // namespace
}  // namespace modex::study_page_test
