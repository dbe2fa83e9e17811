// The commands, on sentence pairs.

#include <cmath>
#include <set>

#include "config/load.h"
#include "core/format.h"
#include "support/process.h"

namespace modex::nli_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Nli : public ProgramTest {
 protected:
  static fs::path config() { return source_folder() / "configs/sci-paper.yaml"; }
  static fs::path recipe() { return source_folder() / "configs/sci.yaml"; }
  static fs::path corpus() { return source_folder() / "examples/implicatives.jsonl"; }

  Arguments training_pairs(const Arguments& overrides, const fs::path& file = config()) const {
    Arguments arguments = {"train",
                           file,
                           "--out",
                           run,
                           "data.path=" + corpus().string(),
                           "routing.width=12",
                           "routing.classifier_width=16",
                           "routing.autoencoder.width=8",
                           "train.epochs=2",
                           "parallel.threads=1"};
    arguments.insert(arguments.end(), overrides.begin(), overrides.end());
    return arguments;
  }
  /// Without a launcher, which takes longer than these runs do.
  static Finished run_alone(Arguments arguments, const std::string& input = "") {
    arguments.insert(arguments.begin(), build_folder() / "modex");
    return run_program(arguments, input);
  }
  static std::string refusal(const Arguments& arguments, const std::string& input = "") {
    const Finished result = run_alone(arguments, input);
    EXPECT_EQ(result.status, 2) << result.err;
    return result.err;
  }
};

TEST_F(Nli, TrainsScoresAndPredictsAlike) {
  const Finished trained =
      run_alone(training_pairs({"routing.dispatcher=signature", "data.variant=nested",
                                "train.epochs=15", "train.learning_rate=0.01"}));
  ASSERT_EQ(trained.status, 0) << trained.err;
  const Json test = read_json(run / "summary.json")["test"];
  EXPECT_GT(test["accuracy"].get<double>(), test["majority_rate"].get<double>() + 0.2);
  EXPECT_THAT(read_file(run / "report.html"), HasSubstr("+|-"));
  EXPECT_EQ(Json::parse(succeed(3, {"eval", run / "model", "--data", corpus(), "--json"}).out),
            test);

  std::string rows;
  std::string lines;
  std::vector<Json> pairs = json_lines(read_file(corpus()));
  pairs.resize(200);
  for (const Json& pair : pairs) {
    rows += pair.dump() + "\n";
    lines +=
        format_text("{}\t{}\t{}\r\n", pair["premise"].get<std::string>(),
                    pair["hypothesis"].get<std::string>(), pair["signature"].get<std::string>());
  }
  const std::vector<Json> answers = json_lines(run_alone({"predict", run / "model"}, lines).out);
  ASSERT_EQ(answers.size(), pairs.size());
  double right = 0;
  std::map<int, double> shares;
  std::set<Json> paths;
  for (size_t i = 0; i < pairs.size(); ++i) {
    right += answers[i]["label"] == pairs[i]["label"] ? 1 : 0;
    shares[answers[i]["cluster"]] += 1.0 / 200;
    paths.insert(answers[i]["path"]);
  }
  double entropy = 0;
  for (const auto& [cluster, share] : shares) entropy -= share * std::log(share);
  const Json scores =
      Json::parse(run_alone({"eval", run / "model", "--data", folder.write("test.jsonl", rows),
                             "--variant", "joint", "--json"})
                      .out);
  EXPECT_EQ(scores["accuracy"], right / 200);
  EXPECT_NEAR(scores["dispatch_entropy"], entropy, 1e-9);
  EXPECT_EQ(scores["paths"], paths.size());

  const std::string mixed =
      "a\tb\na\t \t+|-\na b\n" + std::string(20'000, '?') + "\tb\t+|-\na\tb\t+|-\n";
  EXPECT_THAT(run_alone({"predict", run / "model"}, mixed).out,
              AllOf(HasSubstr(R"(third column","line":1})"), HasSubstr("hypothesis is empty"),
                    HasSubstr("a premise, a tab and"), HasSubstr("more words than"),
                    HasSubstr("\"label\"")));
  EXPECT_THAT(refusal({"grow", run / "model", "--experts", "a=2", "--out", folder / "grown"}),
              HasSubstr("sentence pairs"));
}

TEST_F(Nli, ResumesOnOtherRanks) {
  // An epoch is ten steps, and its last has one pair.
  const Arguments keys = {"routing.dispatcher=ae_seq", "routing.learner=sarsa",
                          "data.train_rows=91", "train.batch_size=10", "model.dropout=0.1"};
  const auto with = [&](const Arguments& more) {
    Arguments arguments = training_pairs(keys);
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  };
  ASSERT_EQ(run_alone(with({})).status, 0);
  const std::vector<double> unbroken = losses();
  const Json summary = read_json(run / "summary.json");
  fs::remove_all(run);
  succeed(2, with({"train.stop_after_steps=7", "data.readers=2"}));
  succeed(3, with({"train.reuse_megabytes=0"}));
  EXPECT_EQ(unbroken.size(), 20);
  EXPECT_THAT(losses(), testing::Pointwise(testing::DoubleNear(1e-5), unbroken));
  EXPECT_EQ(read_json(run / "summary.json")["test"], summary["test"]);
  EXPECT_THAT(refusal(with({"routing.modules=4"})),
              HasSubstr("routing.modules was 3 and is now 4"));
}

TEST_F(Nli, TheRecipeResumesOnOtherRanksAndPredictsOnOnePath) {
  // An epoch's last batch has one pair, so some ranks get none.
  const auto with = [&](Arguments keys) {
    keys.insert(keys.end(), {"data.train_rows=91", "train.batch_size=10", "model.dropout=0.1"});
    return training_pairs(keys, recipe());
  };
  ASSERT_EQ(run_alone(with({})).status, 0);
  const std::vector<double> unbroken = losses();
  fs::remove_all(run);
  succeed(2, with({"train.stop_after_steps=7", "data.readers=2"}));
  succeed(3, with({"train.reuse_megabytes=0"}));
  EXPECT_EQ(unbroken.size(), 20);
  EXPECT_THAT(losses(), testing::Pointwise(testing::DoubleNear(1e-5), unbroken));
  EXPECT_THAT(read_file(run / "metrics.jsonl"), HasSubstr("balance_loss"));

  const Json answer =
      Json::parse(run_alone({"predict", run / "model"}, "Ann failed to leave\tAnn left\n").out);
  EXPECT_THAT(answer["path"].get<std::vector<int>>(), testing::Each(answer["cluster"].get<int>()));
}

TEST_F(Nli, GivenVectorsAreFrozenAndCollapseIsReported) {
  const fs::path vectors = folder.write("vectors.txt", "the 1 0 0\nnot 0 1 0\nunused 0 0 1\n");
  const Finished result =
      run_alone(training_pairs({"data.embeddings=" + vectors.string(), "routing.dispatcher=kmeans",
                                "routing.cluster_sample=1"}));
  EXPECT_THAT(result.err, AllOf(HasSubstr("frozen vectors of width 3"),
                                HasSubstr("warning: routing has collapsed")));
  EXPECT_EQ(read_json(run / "summary.json")["collapsed"], true);
  EXPECT_THAT(read_file(run / "model/vocabulary.json"), testing::Not(HasSubstr("unused")));
}

TEST_F(Nli, AMissingSignatureIsNamedByItsLine) {
  const fs::path rows = folder.write(
      "train.jsonl",
      R"({"sentence1": "a", "sentence2": "b", "gold_label": "neutral", "signature": "o|o"})"
      "\n"
      R"({"sentence1": "c", "sentence2": "d", "gold_label": "neutral"})"
      "\n");
  EXPECT_THAT(
      refusal(training_pairs({"data.path=" + rows.string(), "routing.dispatcher=signature"})),
      HasSubstr("train.jsonl:2: the row has no signature"));
  EXPECT_FALSE(fs::exists(run));
}

TEST_F(Nli, EvalReadsASourceAsTrainingDidAndSaysWhatMayMislead) {
  const auto rewritten = [&](const std::string& name, const std::string& key,
                             const std::string& prefix) {
    std::string rows;
    for (Json row : json_lines(read_file(corpus()))) {
      const std::string signature = row["signature"];
      row.erase("signature");
      row[key] = prefix + signature;
      rows += row.dump() + "\n";
    }
    return folder.write(name, rows).string();
  };
  const std::string own = rewritten("own.jsonl", "class", "class ");
  run_alone(training_pairs(
      {"data.path=" + own, "data.signature_key=class", "routing.dispatcher=signature"}));
  const Finished same = run_alone({"eval", run / "model", "--data", own, "--json"});
  EXPECT_EQ(Json::parse(same.out), read_json(run / "summary.json")["test"]);
  EXPECT_THAT(same.err, testing::Not(HasSubstr("warning")));
  EXPECT_THAT(
      run_alone({"eval", run / "model", "--data", corpus(), "--variant", "disjoint"}).err,
      AllOf(HasSubstr("may hold these rows"), HasSubstr("signature that training never saw")));
  const fs::path store = source_folder() / "tests/fixtures/pairs-1/store.h5";
  EXPECT_THAT(run_alone({"eval", run / "model", "--data", store, "--signature-key", "class"}).err,
              HasSubstr("modex data import --signature-key"));
}

TEST_F(Nli, KeysThatContradictEachOtherAreRefused) {
  const auto error_for = [](const Arguments& overrides, const fs::path& file = config()) {
    return input_error_of([&] { load_config(file, overrides); });
  };
  EXPECT_THAT(error_for({"routing.encoder=lstm"}), HasSubstr("routing.dispatcher=none"));
  EXPECT_THAT(error_for({"routing.policy=single"}), HasSubstr("has one agent"));
  EXPECT_THAT(error_for({"routing.learner=wpl", "routing.storage=network"}), HasSubstr("table"));
  EXPECT_THAT(error_for({"routing.learner=sarsa", "routing.depth=12"}), HasSubstr("over 4096"));
  EXPECT_THAT(error_for({"routing.pass=true"}, recipe()), HasSubstr("a fixed path"));
  EXPECT_THAT(error_for({"routing.modules=2", "routing.depth=2", "routing.clusters=5"}, recipe()),
              HasSubstr("give 4"));
  EXPECT_THAT(error_for({"precision=bf16"}), HasSubstr("fp32"));
  EXPECT_THAT(error_for({"model.architecture=dense"}), HasSubstr("a key of task nlu"));
  EXPECT_THAT(error_for({"routing.dispatcher=ae"}, source_folder() / "configs/quickstart.yaml"),
              HasSubstr("configs/sci.yaml"));
}

TEST_F(Nli, AStudyGivesThePapersTable) {
  const fs::path study =
      folder.write("study.yaml", format_text(R"(
base: {}
set: {{data.path: {}, data.train_rows: 100, train.epochs: 1, routing.width: 8, parallel.threads: 1}}
variants:
  CBOW: {{routing.dispatcher: none}}
  Ward: {{routing.dispatcher: agglomerative, routing.clusters: [2, 3], only: {{data.variant: joint}}}}
grid: {{data.variant: [joint, disjoint]}}
)",
                                             config().string(), corpus().string()));
  succeed(2, {"study", study, "--out", run});
  const Json table = read_json(run / "results.json")["table"];
  ASSERT_EQ(table.size(), 3);
  for (const Json& cell : table) EXPECT_EQ(cell["entropy"] > 0, cell["row"] == "Ward");
}

TEST_F(Nli, TheFirstFormatStillPredictsAndResumes) {
  const fs::path fixture = source_folder() / "tests/fixtures/routing-1";
  fs::copy(fixture / "run", run, fs::copy_options::recursive);
  const Json expected = read_json(fixture / "expected.json");
  const Json answer =
      Json::parse(run_alone({"predict", run / "checkpoints/step-5"}, expected["line"]).out);
  EXPECT_EQ(answer["path"], expected["answer"]["path"]);
  EXPECT_NEAR(answer["confidence"], expected["answer"]["confidence"], 1e-5);
  const Finished resumed =
      run_alone({"train", run / "config.yaml", "--out", run, "train.stop_after_steps=0",
                 "data.path=" + (fixture / "../pairs-1/store.h5").string()});
  EXPECT_THAT(resumed.err, HasSubstr("resuming"));
  EXPECT_THAT(losses(), testing::Pointwise(testing::DoubleNear(1e-4),
                                           expected["losses"].get<std::vector<double>>()));
}

}  // namespace
}  // namespace modex::nli_test
