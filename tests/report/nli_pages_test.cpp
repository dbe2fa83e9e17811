#include <numbers>

#include "core/json.h"
#include "report/progress_table.h"
#include "report/scores_format.h"
#include "report/study/statistics.h"
#include "report/task_report.h"
#include "run/reports.h"
#include "support/files.h"

namespace modex::nli_pages_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Json scores(double accuracy) {
  return {{"count", 100},
          {"accuracy", accuracy},
          {"dispatch_entropy", std::numbers::ln2},
          {"paths", 3.0},
          {"majority_rate", 0.41}};
}

/// A made-up run, by default of the paper's Basic model on SCI.
struct MadeRun {
  std::string name = "Basic, data.variant=joint";
  std::string variant = "joint";
  std::string candidate;
  int seed = 1;
  double dev = 0.6;
  double test = 0.5;
  /// What it changes in the summary.
  Json changes = Json::object();
  bool finished = true;
};

void write_run(const fs::path& folder, const MadeRun& run) {
  write_json(folder / "run.json", {{"settings", {{"task", "nli"}}}});
  std::string log;
  for (const int epoch : {1, 2}) {
    log += Json{{"step", epoch}, {"epoch", epoch}, {"loss", 1.0}, {"reward", -0.25}}.dump() + "\n";
    log +=
        Json{{"step", epoch}, {"epoch", epoch}, {"dev", scores(run.dev * epoch / 2)}}.dump() + "\n";
  }
  write_file(folder / "metrics.jsonl", log);
  if (!run.finished) return;
  Json summary = Json::parse(R"({"steps": 2, "epochs": 2, "best_epoch": 2, "parameters": 5,
    "ranks": 1, "seconds": 1.5, "task": "nli", "derived": false, "encoder": "cbow", "routed": true,
    "policy": "dispatched", "dispatcher": "basic", "learner": "advantage", "reward": "correct",
    "collaboration": -0.1, "collapsed": false})");
  summary.update({{"variant", run.variant},
                  {"train", scores(0.95)},
                  {"dev", scores(run.dev)},
                  {"test", scores(run.test)}});
  summary.merge_patch(run.changes);
  write_json(folder / "summary.json", summary);
  write_file(folder / "evaluation.json", R"({"split": "test",
    "labels": ["entailment", "neutral", "contradiction"],
    "label_confusion": [[30, 11, 0], [9, 20, 1], [0, 29, 0]],
    "clusters": [{"cluster": 0, "count": 60, "right": 30, "signatures": {"+|-": 45, "<i>": 15}},
                 {"cluster": 7, "count": 40, "right": 20, "signatures": {"<i>": 40}}],
    "signatures": [{"signature": "+|-", "count": 45, "right": 9},
                   {"signature": "<i>", "count": 55, "right": 41}],
    "paths": [{"path": [2, -1, 0], "count": 60}, {"path": [1, 1, 1], "count": 40}]})");
}

std::string page_of(const MadeRun& run) {
  const TemporaryFolder folder;
  write_run(folder.path(), run);
  return read_file(write_report(folder.path()));
}

TEST(NliConsole, OnlyFractionsAreInPercent) {
  EXPECT_EQ(scores_to_text("dev", scores_from_json(scores(0.5)), nli_report().rows),
            "dev (100 pairs)\n"
            "  accuracy          50.00%\n"
            "  dispatch_entropy   0.69 nats\n"
            "  paths                 3\n"
            "  majority_rate     41.00%\n");
  testing::internal::CaptureStderr();
  ProgressTable(9, nli_report().rate_unit)
      .on_epoch({.step = 9, .epoch = 1, .dev = scores_from_json(scores(0.5))});
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "epoch    step     loss pairs/s     left  dev: accuracy entropy   paths majority\n"
            "    1       9        -       -        -          50.00    0.69       3    41.00\n");
}

TEST(NliRunPage, ShowsScoresClustersAndPaths) {
  const std::string page = page_of({});
  for (const char* part : {"<b>50.0%</b>test accuracy", "<b>41.0%</b>majority class",
                           R"(0.69</td><td class="number">1.00</td><td class="number">2.00<)",
                           "gap is +35.0 points", "cluster 0 → &lt;i&gt;: 15 of 60", "20.0% of 45",
                           "2 → skip → 0", "contradiction → neutral: 29 of 29"})
    EXPECT_THAT(page, HasSubstr(part));
  for (const char* part : {"<i>", "has collapsed", "derived", "utterance"})
    EXPECT_THAT(page, Not(HasSubstr(part)));
}

TEST(NliRunPage, WarnsOfCollapseAndDerivedSplits) {
  EXPECT_THAT(page_of({.changes = {{"collapsed", true}, {"derived", true}, {"test", nullptr}}}),
              AllOf(HasSubstr("has collapsed"), HasSubstr("not on the released SCI"),
                    HasSubstr("<b>60.0%</b>dev accuracy")));
  EXPECT_THAT(
      page_of({.changes = {{"routed", false}, {"dev", nullptr}, {"test", nullptr}}}),
      AllOf(HasSubstr("without routing"), Not(HasSubstr("<h2>Paths")), Not(HasSubstr("gap is"))));
}

TEST(NliRunPage, AStoppedRunShowsItsCurves) {
  EXPECT_THAT(page_of({.finished = false}),
              AllOf(HasSubstr("It has logged 2 steps"), HasSubstr("<title>60.00<"),
                    HasSubstr("<title>0.69<"), HasSubstr("<title>−0.250<"),
                    Not(HasSubstr("Reconstruction"))));
}

TEST(NliRunPage, RareSignaturesShareAColumn) {
  const TemporaryFolder folder;
  write_run(folder.path(), {});
  Json cluster = {{"cluster", 0}, {"count", 465}, {"right", 0}};
  for (int size = 1; size <= 30; ++size) cluster["signatures"][format_text("s{}", size)] = size;
  write_json(folder / "evaluation.json", {{"clusters", Json::array({cluster})}});
  EXPECT_THAT(read_file(write_report(folder.path())),
              HasSubstr("cluster 0 → (7 others): 28 of 465"));
}

TEST(StudentMargin, MatchesTheTables) {
  // Eleven each of 1 and -1 have a standard error of 1 / sqrt(21), and t is 2.0796.
  std::vector<double> values(22, 1);
  std::fill_n(values.begin(), 11, -1);
  EXPECT_NEAR(reporting::student_margin(values), 0.45381, 1e-5);
  EXPECT_NEAR(reporting::student_margin({0, 2}), 12.7062, 1e-4);
}

class NliStudyPage : public testing::Test {
 protected:
  void add(const MadeRun& run) {
    const std::string folder = format_text("runs/{}", plan["cells"].size());
    plan["cells"].push_back({{"run", folder},
                             {"variant", run.name},
                             {"candidate", run.candidate},
                             {"seed", run.seed},
                             {"trial", 0},
                             {"settings", {{"task", "nli"}, {"data.variant", run.variant}}}});
    write_run(study / folder, run);
  }

  void report() {
    write_json(study / "study.json", plan);
    page = read_file(write_report(study.path()));
    results = read_json(study / "results.json");
    csv = read_file(study / "results.csv");
  }

  const Json& at(const std::string& path) const { return results.at(Json::json_pointer(path)); }
  void expect_near(const std::string& path, double expected) const {
    EXPECT_NEAR(at(path).get<double>(), expected, 1e-4) << path;
  }

  TemporaryFolder study;
  Json plan = {{"format", "modex-study"}, {"version", 1}, {"cells", Json::array()}};
  std::string page;
  Json results;
  std::string csv;
};

TEST_F(NliStudyPage, ACellIsTheBestCandidateOnDevOverItsSeeds) {
  for (const int seed : {1, 2, 3}) {
    add({.candidate = "worse", .seed = seed, .dev = 0.5, .test = 0.877});
    add({.candidate = "better", .seed = seed, .dev = 0.5 + 0.1 * seed, .test = 0.68 + 0.02 * seed});
  }
  report();
  EXPECT_EQ(at("/table/0/candidate"), "better");
  EXPECT_EQ(at("/table/0/seeds"), 3);
  EXPECT_EQ(at("/table/0/interval"), "student");
  // The margin is 4.3027 * 0.02 / sqrt(3).
  for (const auto& [field, value] : {std::pair{"accuracy", 0.72},
                                     {"low", 0.67032},
                                     {"high", 0.76968},
                                     {"dev_accuracy", 0.7},
                                     {"train_accuracy", 0.95},
                                     {"entropy", std::numbers::ln2},
                                     {"paths", 3},
                                     {"majority_rate", 0.41}})
    expect_near(std::string("/table/0/") + field, value);
  EXPECT_THAT(page, AllOf(HasSubstr("<b>72.0</b> <small>67.0–77.0<"),
                          HasSubstr("<title>Basic: 35.0<"), HasSubstr("Basic on joint, seed 1")));
  EXPECT_THAT(page, Not(HasSubstr(">87.7<")));
  EXPECT_THAT(csv + results.dump(), Not(HasSubstr("0.877")));
}

TEST_F(NliStudyPage, RowsMayLackColumnsAndSeeds) {
  add({.changes = {{"collapsed", true}}});
  add({.seed = 2, .finished = false});
  add({.name = "Basic, data.variant=nested", .variant = "nested", .changes = {{"derived", true}}});
  add({.name = "=<i>, data.variant=joint, routing.depth=2", .finished = false});
  add({.name = "data.variant=joint"});
  report();
  EXPECT_EQ(at("/rows"), Json::array({"Basic", "=<i>, routing.depth=2", "base"}));
  EXPECT_EQ(at("/columns/0/derived"), false);
  EXPECT_EQ(at("/columns/1/derived"), true);
  EXPECT_EQ(at("/table/0/interval"), "wilson");
  expect_near("/table/0/low", 0.40383);
  EXPECT_EQ(at("/table/2/accuracy"), nullptr);
  for (const char* part : {"1 of 2 seeds", "1 of 3 routed runs sent",
                           "derived the splits of nested.", "3 of 5 cells", "=&lt;i&gt;"})
    EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
  EXPECT_THAT(csv, HasSubstr(R"("'=<i>, routing.depth=2","joint","",1,"runs/3",false,true,,)"));
}

TEST_F(NliStudyPage, OnlyThePapersModelsGetItsFigures) {
  add({.name = "A", .variant = "nested"});
  add({.name = "B", .changes = {{"routed", false}, {"encoder", "lstm"}}});
  add({.name = "C", .changes = {{"learner", "sarsa"}}});
  add({.name = "D", .changes = {{"policy", "single"}}});
  add({.name = "E", .changes = {{"encoder", "lstm"}}});
  report();
  EXPECT_THAT(page, HasSubstr("paper, on SCI: 83.24 (0.62)"));
  expect_near("/table/1/paper/accuracy", 0.6704);
  for (const int entry : {2, 3, 4})
    EXPECT_EQ(at(format_text("/table/{}/paper/accuracy", entry)), nullptr);
}

}  // namespace
}  // namespace modex::nli_pages_test
