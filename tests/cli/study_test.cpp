#include <algorithm>
#include <map>

#include "core/format.h"
#include "run/study/queue.h"
#include "support/process.h"

namespace modex::study_test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr std::string_view kBase = R"(
data: {path: corpus.jsonl}
model:
  encoder: scratch
  scratch: {vocabulary: 60, layers: 2, width: 8, heads: 1, inner_width: 8}
train: {epochs: 1, batch_size: 16}
)";

/// Four domains of three intents, which leaves a schedule enough to hold out.
std::string small_corpus() {
  std::string rows;
  for (const char* domain : {"alarm", "email", "music", "weather"}) {
    for (const char* action : {"set", "query", "remove"}) {
      const std::string intent = format_text("{}_{}", domain, action);
      const auto add = [&](const char* time, const char* split) {
        rows += massive_row(format_text("{} my {} at [time : {}]", action, domain, time), domain,
                            intent, split);
      };
      for (const char* time : {"one", "two", "six", "ten"}) add(time, "train");
      add("nine", "dev");
      add("noon", "test");
    }
  }
  return rows;
}

class Study : public ProgramTest {
 protected:
  Study() {
    folder.write("base.yaml", kBase);
    folder.write("corpus.jsonl", small_corpus());
  }

  /// `yaml` starts on line 2.
  fs::path write_study(const std::string& yaml) const {
    return folder.write("study.yaml", "base: base.yaml\n" + yaml);
  }
  std::vector<Chain> plan(const std::string& yaml, const Arguments& overrides = {}) const {
    return plan_study(read_study_file(write_study(yaml)), overrides, run);
  }
  std::string refusal_to_open(const std::string& yaml, const Arguments& overrides = {}) const {
    return input_error_of([&] { const StudyFolder study(run, plan(yaml, overrides)); });
  }
  Json recorded_cells() const { return read_json(run / "study.json")["cells"]; }
};

TEST_F(Study, ChainsCoverTheGridInOrderWithTrialsFastest) {
  const std::vector<Chain> chains = plan(
      "variants: {A: {model: {architecture: dense}}, B: }\n"
      "grid: {model: {dropout: [0, 0.5]}}\n"
      "tune: {train.learning_rate: [1e-3, 1e-2]}\n"
      "seeds: [7, 8]\ntrials: [0, 3]\ntimesteps: [0, 2]\n");
  ASSERT_THAT(chains, SizeIs(32));
  EXPECT_EQ(chains[0].variant, "A, model.dropout=0");
  EXPECT_EQ(chains[0].candidate, "train.learning_rate=1e-3");
  EXPECT_EQ(chains[2].seed, 8);
  EXPECT_EQ(chains[31].variant, "B, model.dropout=0.5");
  const Cell& last = chains[31].cells.at(1);
  EXPECT_EQ(last.timestep, 2);
  EXPECT_EQ(last.config.model.dropout, 0.5);
  EXPECT_EQ(last.config.train.learning_rate, 1e-2);

  const std::vector<Chain> second = chains_of_task(chains, 1, 2);
  EXPECT_THAT(second, SizeIs(16));
  EXPECT_THAT(second, testing::Each(testing::Field(&Chain::trial, 3)));
  EXPECT_THAT(chains_of_task(chains, 40, 41), testing::IsEmpty());
  EXPECT_THAT(input_error_of([&] { chains_of_task(chains, 2, 2); }), HasSubstr("--task is 2"));
}

TEST_F(Study, AVariantMayTuneItsOwnKeysAndKeepToPartOfTheGrid) {
  const std::vector<Chain> chains = plan(
      "set: {train.epochs: 9}\n"
      "variants: {A: {train: {epochs: [2, 3]}, only: {model.dropout: 0.50}}, B: }\n"
      "grid: {model.dropout: [0, 0.5]}\ntune: {train.patience: [4]}\n");
  std::vector<std::string> labels;
  labels.reserve(chains.size());
  for (const Chain& chain : chains) labels.push_back(chain.variant + " | " + chain.candidate);
  ASSERT_THAT(labels, ElementsAre("A, model.dropout=0.5 | train.epochs=2, train.patience=4",
                                  "A, model.dropout=0.5 | train.epochs=3, train.patience=4",
                                  "B, model.dropout=0 | train.patience=4",
                                  "B, model.dropout=0.5 | train.patience=4"));
  EXPECT_EQ(chains[1].cells[0].config.train.epochs, 3);
  EXPECT_EQ(chains[2].cells[0].config.train.epochs, 9);
}

TEST_F(Study, SentencePairsHavePlainRunsAndVectorsBesideTheFile) {
  const fs::path vectors = folder.write("vectors.txt", "");
  folder.write("glove", "");
  folder.write("base.yaml", "task: nli\ndata: {path: corpus.jsonl}\n");
  const std::vector<Chain> chains = plan("grid: {data.embeddings: [vectors.txt, glove]}");
  EXPECT_THAT(chains[0].cells[0].overrides,
              ElementsAre("data.embeddings=" + fs::canonical(vectors).string()));
  EXPECT_THAT(chains[1].cells[0].overrides, ElementsAre("data.embeddings=glove"));
  for (const char* yaml : {"timesteps: [0]", "trials: [1]", "update: {train.epochs: 2}"})
    EXPECT_THAT(refusal_to_open(yaml), HasSubstr(":2: task nli has no timesteps")) << yaml;
}

TEST_F(Study, OnlyModularUpdatesGetTheUpdateSettings) {
  const std::vector<Chain> chains = plan(
      "variants: {Dense: {model.architecture: dense}, MOE: {model.architecture: moe}}\n"
      "timesteps: [0, 1]\nupdate: {train.patience: 2, train.epochs: 3}\n",
      {"train.epochs=6", "parallel.threads=1"});
  const Arguments dense = update_overrides(chains[0].cells[1]);
  const Arguments modular = update_overrides(chains[1].cells[1]);
  EXPECT_THAT(dense, Not(Contains("train.patience=2")));
  EXPECT_THAT(modular, testing::IsSupersetOf({"train.patience=2", "train.epochs=6"}));
  for (const Arguments& overrides : {dense, modular}) {
    EXPECT_THAT(overrides, testing::IsSupersetOf(Arguments{
                               "data.timestep=1", "parallel.threads=1", "report.layers=false",
                               "data.path=" + fs::canonical(folder / "corpus.jsonl").string(),
                               "train.classifiers=" + (run / "classifiers").string()}));
  }
  EXPECT_EQ(chains[1].cells[0].config.train.patience, TrainConfig{}.patience);
  EXPECT_THAT(chains[1].cells[0].overrides, Contains("report.layers=true"));
}

TEST_F(Study, PathsAreFoundBesideTheFileAndNamesStayOutOfFolders) {
  const fs::path other = folder.write("other.jsonl", "");
  const std::vector<Chain> chains =
      plan("set: {data.path: other.jsonl}\nvariants: {'../A b': , 'a/B': }\n");
  ASSERT_THAT(chains[0].cells, SizeIs(1));
  EXPECT_EQ(chains[0].cells[0].timestep, std::nullopt);
  EXPECT_EQ(chains[0].cells[0].config.data.path, fs::canonical(other).string());
  EXPECT_NE(chains[0].folder, chains[1].folder);
  for (const Chain& chain : chains)
    EXPECT_THAT(chain.folder, testing::MatchesRegex("runs/a-b-[0-9a-f]{8}-seed1-trial0"));
}

TEST_F(Study, TheShippedStudiesPlan) {
  for (const auto& [name, count] : {std::pair{"study-tiny.yaml", 16},
                                    {"study-paper.yaml", 28},
                                    {"study-lowrank.yaml", 3},
                                    {"study-recommended.yaml", 2},
                                    {"study-implicatives.yaml", 186},
                                    {"study-sci.yaml", 950}}) {
    EXPECT_THAT(plan_study(read_study_file(source_folder() / "configs" / name), {}, run),
                SizeIs(count));
  }
}

TEST_F(Study, MistakesAreRefusedWithTheirLine) {
  const std::map<std::string, std::string> refusals = {
      {"seed: [1]", ":2: unknown key 'seed'"},
      {"seeds: [1]\nseeds: [2]", ":3: seeds is set twice"},
      {"seeds: []", ":2: seeds needs a list"},
      {"seeds: [1,\n 01]", ":3: seeds has 01 twice"},
      {"set: {train.epoch: 1}", ":2: unknown config key 'train.epoch'; did you mean"},
      {"set: {train.epochs: 0}", ":2: train.epochs is '0'"},
      {"set: {train.epochs: [1]}", ":2: train.epochs needs a single value"},
      {"set: {train.epochs: 1,\n train: {epochs: 2}}", ":3: train.epochs is set twice"},
      {"set: {train.classifiers: x}", ":2: train.classifiers is set by the study"},
      {"variants:\n A:\n A:", ":4: two variants are named A"},
      {R"(variants: {"a\nb": })", ":2: a variant's name must be one line"},
      {"variants:\n A: {model.scratch.heads: 3}", ":3: in 'A': model.scratch.width is 8"},
      {"variants:\n A: {model.scratch.layers: 1}", ":3: in 'A': model.architecture is hybrid"},
      {"variants:\n A: {model: {architecture: sue, experts_per_domain: 2}}",
       ":3: in 'A': model.experts_per_domain is set"},
      {"grid: {seed: [1, 2]}", ":2: seed can vary only through seeds"},
      {"grid: {model.dropout: [0]}\ntune: {model.dropout: [0]}", ":3: model.dropout is also"},
      {"grid: {model.dropout: [0]}\nvariants: {A: {model.dropout: 0}}",
       ":3: model.dropout is also"},
      {"tune: {train.epochs: [1]}\nvariants: {A: {train.epochs: [2]}}", ":3: train.epochs is also"},
      {"variants: {A: {seed: [1, 2]}}", ":2: seed can vary only through seeds"},
      {"variants: {A: {train.epochs: []}}", ":2: train.epochs needs a list"},
      {"variants:\n A: {only: {train.epochs: 1}}", ":3: train.epochs is under `only`, but is not"},
      {"grid: {train.epochs: [1]}\nvariants: {A: {only: {train.epochs: [1,\n 2]}}}",
       ":4: train.epochs is 2 under `only`"},
      {"variants: {A: {only: joint}}", ":2: only needs a map"},
      {"variants: {A: {task: nli}}", ":2: task cannot vary"},
      {"grid: {task: [nlu, nli]}", ":2: task cannot vary"},
      {"tune: {data.variant: [joint, nested]}", ":2: data.variant cannot be tuned"},
      {"timesteps: [1, 0]", ":2: timesteps must be numbers in rising order"},
      {"timesteps: [0, 5]", ":2: data.timestep is '5'"},
      {"trials: [0, 1]", ":2: trials differ only"},
      {"update: {train.epochs: 2}", ":2: nothing is updated"},
      {"timesteps: [0, 1]\nupdate: {model.encoder: x}", ":3: model.encoder cannot change"},
      {"set: [\n", ":2: "},
  };
  for (const auto& [yaml, message] : refusals)
    EXPECT_THAT(refusal_to_open(yaml), HasSubstr("study.yaml" + message)) << yaml;
  EXPECT_THAT(refusal_to_open("seeds: [1, 2]", {"seed=3"}),
              HasSubstr("the command line: seed is also varied at"));
  EXPECT_THAT(input_error_of([&] { read_study_file(folder / "base.yaml"); }),
              HasSubstr("is not a study"));
  EXPECT_FALSE(fs::exists(run));
}

TEST_F(Study, HugeGridsAndAliasBombsAreRefused) {
  std::string grid = "grid:\n train.epochs: &ten [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n";
  for (const char* key : {"batch_size", "patience", "clip_norm"})
    grid += format_text(" train.{}: *ten\n", key);
  EXPECT_THAT(refusal_to_open(grid), HasSubstr("more than 5000 cells"));
  const std::string cube =
      "{train: {epochs: &ten [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], batch_size: *ten, patience: *ten}}";
  EXPECT_THAT(refusal_to_open("seeds: [1, 2, 3]\nvariants: {A: &cube " + cube + ", B: *cube}"),
              HasSubstr("more than 5000 cells"));

  std::string bomb = "set:\n model: &wide\n";
  for (int i = 0; i < 1000; ++i) bomb += "  scratch: {}\n";
  for (int i = 0; i < 1000; ++i) bomb += " model: *wide\n";
  EXPECT_THAT(refusal_to_open(bomb), HasSubstr("too large once its aliases are expanded"));
  EXPECT_THAT(refusal_to_open("set: &loop {model: *loop}"), HasSubstr("that holds it"));
}

TEST_F(Study, ABegunStudyMayGrowButNotChange) {
  const std::string yaml = "timesteps: [0, 2]\n";
  const std::vector<Chain> chains = plan(yaml);
  StudyFolder(run, chains).begin(chains[0]);

  EXPECT_THAT(refusal_to_open(yaml, {"train.epochs=2"}),
              HasSubstr("train.epochs was 1 and is now 2"));
  EXPECT_THAT(refusal_to_open(yaml + "seeds: [2]"), HasSubstr("no longer has this cell"));
  EXPECT_THAT(refusal_to_open("timesteps: [0, 1, 2]"),
              HasSubstr("the cell before was t0 and is now t1"));
  EXPECT_THAT(refusal_to_open(yaml + "update: {train.batch_size: 16}"),
              HasSubstr("the update's train.batch_size was absent"));
  EXPECT_THAT(recorded_cells(), SizeIs(2));

  const StudyFolder grown(run, plan("timesteps: [0, 2, 4]\nseeds: [2, 1]", {"device=cpu"}));
  EXPECT_THAT(recorded_cells(), SizeIs(6));
  folder.write("corpus.jsonl", small_corpus() + massive_row("one more"));
  EXPECT_THAT(refusal_to_open(yaml), HasSubstr("the data's fingerprint was"));
}

TEST_F(Study, AChainThatLeftNothingMayChangeAndOtherTasksNotice) {
  const std::vector<Chain> chains = plan("");
  const StudyFolder first(run, chains);
  EXPECT_NE(StudyQueue(first, chains).next().out, "");
  const StudyFolder second(run, plan("", {"train.epochs=2"}));
  EXPECT_THAT(input_error_of([&] { first.begin(chains[0]); }),
              HasSubstr("another job has changed"));
}

TEST_F(Study, OtherFoldersAreLeftAlone) {
  write_file(run / "run.json", "{}");
  EXPECT_THAT(refusal_to_open(""), HasSubstr("is not a study"));
  EXPECT_THAT(files_in(run), ElementsAre("run.json"));
}

TEST_F(Study, ADivergingCandidateEndsOnlyItsOwnChain) {
  const fs::path file = write_study(
      "variants: {A: , B: {model.architecture: sue}}\ntune: {train.learning_rate: [1e9, 1e-3]}\n");
  const Finished result = run_modex(2, {"study", file, "--out", run, "device=cpu"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("training diverged in"));
  std::vector<bool> finished;
  for (const Json& cell : recorded_cells())
    finished.push_back(fs::exists(run / cell["run"].get<std::string>() / "summary.json"));
  EXPECT_THAT(finished, ElementsAre(false, true, false, true));
  EXPECT_THAT(read_file(run / "results.csv"), HasSubstr("train.learning_rate=1e-3"));
}

TEST_F(Study, LaterCellsTakeThePrecisionThatTheFirstHad) {
  const ScopedVariable without_bf16("MODEX_MAX_CPU_ISA", "avx2");
  succeed(1, {"study", write_study("seeds: [1]"), "--out", run, "device=cpu", "precision=bf16"});
  succeed(1, {"study", write_study("seeds: [1, 2]"), "--out", run, "device=cpu"});
  ASSERT_THAT(recorded_cells(), SizeIs(2));
  for (const Json& cell : recorded_cells()) {
    EXPECT_EQ(read_json(run / cell["run"].get<std::string>() / "run.json")["settings"]["precision"],
              "bf16");
  }
}

TEST_F(Study, AMiniatureGridIsSplitStoppedAndResumed) {
  const fs::path file = write_study(R"(variants:
  Dense: {model.architecture: dense}
  SUE: {model.architecture: sue}
  Hybrid: {model.architecture: hybrid, model.router: classifier}
  Prototype: {model.architecture: prototype}
  MOE: {model.architecture: moe}
  Individual: {model.architecture: individual}
timesteps: [0, 1, 2, 3, 4]
)");
  const auto study = [&](Arguments more) {
    more.insert(more.begin(), {"study", file, "--out", run, "device=cpu", "parallel.threads=1"});
    return more;
  };
  const auto finished = [&] {
    std::map<std::string, fs::file_time_type> times;
    for (const Json& cell : recorded_cells()) {
      const fs::path summary = run / cell["run"].get<std::string>() / "summary.json";
      if (fs::exists(summary)) times[summary] = fs::last_write_time(summary);
    }
    return times;
  };

  EXPECT_EQ(std::ranges::count(succeed(2, study({"--list"})).out, '\n'), 6);
  EXPECT_FALSE(fs::exists(run));
  EXPECT_EQ(run_modex(2, study({"train.stop_after_minutes=1e-9"})).status, 75);
  succeed(1, study({"--task", "0", "--tasks", "6", "train.stop_after_steps=1"}));
  EXPECT_THAT(finished(), testing::IsEmpty());

  EXPECT_THAT(succeed(2, study({"--task", "0", "--tasks", "2"})).err, HasSubstr("resuming from"));
  EXPECT_THAT(finished(), SizeIs(15));
  succeed(1, study({"--task", "1", "--tasks", "2"}));
  const auto all = finished();
  ASSERT_THAT(all, SizeIs(30));
  EXPECT_EQ(succeed(1, study({})).out, "");
  EXPECT_EQ(finished(), all);

  for (const Json& cell : recorded_cells()) {
    const fs::path at = run / cell["run"].get<std::string>();
    EXPECT_EQ(read_json(at / "summary.json")["schedule"]["timestep"], cell["timestep"]) << at;
    EXPECT_FALSE(fs::exists(at / "checkpoints")) << at;
  }
  const auto is_folder = [](const fs::directory_entry& entry) { return entry.is_directory(); };
  EXPECT_EQ(std::ranges::count_if(fs::directory_iterator(run / "classifiers"), is_folder), 5);
  for (const char* name : {"report.html", "results.csv", "results.json"})
    EXPECT_TRUE(fs::exists(run / name)) << name;
}

}  // namespace
}  // namespace modex::study_test
