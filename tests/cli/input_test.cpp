// How the commands read and split what they are given.

#include "infer/predictor.h"
#include "support/process.h"

namespace modex::input_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Input : public ProgramTest {
 protected:
  /// Without a launcher, which takes longer than these runs do.
  static Finished alone(Arguments arguments, int status = 0, const std::string& input = "") {
    arguments.insert(arguments.begin(), build_folder() / "modex");
    Finished result = run_program(arguments, input);
    EXPECT_EQ(result.status, status) << result.err;
    return result;
  }
  void train_on(const fs::path& data, Arguments more = {}) const {
    more.insert(more.end(), {"data.path=" + data.string(), "train.epochs=1", "parallel.threads=1",
                             "model.scratch.width=8", "model.scratch.inner_width=8"});
    alone(training(more));
  }
  fs::path table(const std::string& name, int rows) const {
    std::string text = "text,intent,domain\n";
    for (int i = 0; i < rows; ++i)
      text += format_text("ring at {0},set,alarm\nstop {0},stop,alarm\n", i);
    return folder.write(name, text);
  }
  fs::path imported(const std::string& seed) const {
    const fs::path store = folder / (seed + ".h5");
    alone({"data", "import", source, "--seed", seed, "--out", store});
    return store;
  }
  static Json made_splits_of(const fs::path& saved) {
    return read_json(saved / "manifest.json")["model"]["domains"][0]["made_splits"];
  }

  fs::path source = table("rows.csv", 40);
  fs::path model = run / "model";
};

TEST_F(Input, PredictAnswersEveryLine) {
  train_on(folder.write("t.csv", "frage,intent\n\xB3\xB9ka,a\nstop,b\n"),
           {"--encoding", "windows-1250", "--columns", "text=frage", "model.architecture=dense"});
  const std::string lines = "stop\ncaf\xE9\n" + std::string(10'000'000, '?') + "\n \t\na\rb";
  const std::vector<Json> answers = json_lines(alone({"predict", model}, 0, lines).out);
  ASSERT_EQ(answers.size(), 5);
  EXPECT_FALSE(answers[0].contains("out_of_domain"));
  EXPECT_THAT(answers[1].at("error").get<std::string>(), HasSubstr("--encoding"));
  EXPECT_EQ(answers[1].at("line"), 2);
  EXPECT_EQ(answers[2],
            (Json{{"error", "the line is longer than the limit of 1048576 bytes"}, {"line", 3}}));
  EXPECT_EQ(answers[3].at("out_of_domain"), true);
  EXPECT_EQ(answers[4].at("text"), "a\rb");
  EXPECT_TRUE(Predictor(model).predict("").out_of_domain);

  const std::vector<Json> rows = json_lines(
      alone({"predict", model, "--encoding", "cp1250", "--format", "slurp"}, 0, "{\n\xB3\n").out);
  EXPECT_EQ(rows.at(0).at("line"), 1);
  EXPECT_EQ(rows.at(1).at("sentence"), "ł");
}

TEST_F(Input, PredictGoesOnAfterALineOfTooManyAccents) {
  train_on(source, {"model.architecture=dense"});
  std::string lines = "stop\na";
  for (int i = 0; i < 257; ++i) lines += "\u0301";
  const std::vector<Json> answers = json_lines(alone({"predict", model}, 0, lines + "\ngo").out);
  ASSERT_EQ(answers.size(), 3);
  EXPECT_EQ(answers[0].at("text"), "stop");
  EXPECT_EQ(answers[1],
            (Json{{"error", "a character has more accents than the limit of 256"}, {"line", 2}}));
  EXPECT_EQ(answers[2].at("text"), "go");
}

TEST_F(Input, ASourceIsSplitAsItWasForTraining) {
  const fs::path store = imported("1");
  train_on(store);
  // The mistakes show which rows were scored.
  for (const fs::path& data : {store, source})
    alone({"eval", model, "--data", data, "--out", folder / ("on" + data.extension().string())});
  EXPECT_EQ(read_file(folder / "on.csv/errors.jsonl"), read_file(folder / "on.h5/errors.jsonl"));
  EXPECT_THAT(alone({"diff", model, model, "--data", source}).err, HasSubstr("with seed 1"));
  EXPECT_THAT(alone({"update", model, "--data", source, "--out", folder / "same"}).out,
              HasSubstr("no change"));
  alone({"update", model, "--data", table("more.csv", 50), "--out", folder / "next",
         "parallel.threads=1"});
  EXPECT_EQ(made_splits_of(folder / "next/model").at("seed"), 1);

  const fs::path other = imported("2");
  for (const Arguments& command :
       {Arguments{"eval", model, "--data", other}, Arguments{"diff", model, model, "--data", other},
        Arguments{"update", model, "--data", other, "--out", folder / "other"}}) {
    EXPECT_THAT(alone(command, 2).err, AllOf(HasSubstr("was trained on"), HasSubstr("--seed 1")));
  }
}

TEST_F(Input, AModelWithoutTheRecordIsScoredOnlyOnRowsThatItHasNotSeen) {
  train_on(imported("1"));
  Json manifest = read_json(model / "manifest.json");
  manifest["model"]["domains"][0].erase("made_splits");
  write_json(model / "manifest.json", manifest);
  EXPECT_THAT(alone({"eval", model, "--data", source}, 2).err, HasSubstr("--split-seed"));
  alone({"eval", model, "--data", source, "--split-seed", "1"});
  alone({"eval", model, "--data", folder / "1.h5"});
}

TEST_F(Input, AModelOfPairsRecordsHowItSplitsChinese) {
  std::string rows;  // A word needs three premises.
  for (const char* premise : {"下雨了，带iPad", "带iPad，下雨了", "iPad带了，下雨"}) {
    rows +=
        Json{{"premise", premise}, {"hypothesis", "下雨"}, {"label", "entailment"}}.dump() + "\n";
  }
  const fs::path pairs = folder.write("train.jsonl", rows);
  alone({"train", source_folder() / "configs/sci.yaml", "--out", run, "data.path=" + pairs.string(),
         "routing.dispatcher=none", "routing.width=8", "train.epochs=1", "parallel.threads=1"});
  EXPECT_THAT(read_json(model / "vocabulary.json").get<std::vector<std::string>>(),
              testing::UnorderedElementsAre("", "下", "雨", "了", "，", "带", "ipad"));
  const auto tells_apart = [&] {
    const auto answers = json_lines(alone({"predict", model}, 0, "下雨\t带\n刮风\t带\n").out);
    return std::abs(answers.at(0).at("confidence").get<double>() -
                    answers.at(1).at("confidence").get<double>()) > 1e-6;
  };
  EXPECT_TRUE(tells_apart());
  Json manifest = read_json(model / "manifest.json");
  manifest["model"].erase("unspaced_words");
  write_json(model / "manifest.json", manifest);
  EXPECT_FALSE(tells_apart()) << "each clause is one unknown word";
}

}  // namespace
}  // namespace modex::input_test
