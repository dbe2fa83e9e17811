#pragma once

#include <algorithm>
#include <map>
#include <sstream>

#include "core/files.h"
#include "core/format.h"
#include "infer/nlu/predict.h"
#include "support/process.h"

namespace modex {

using Names = std::vector<std::string>;

/// Every file's bytes, by relative path.
inline std::map<std::string, std::string> contents_of(const fs::path& folder) {
  std::map<std::string, std::string> contents;
  for (const std::string& file : files_in(folder)) contents[file] = read_file(folder / file);
  return contents;
}

/// The first model lacks the intent lists_remove and the domain music.
class TeamsTest : public ProgramTest {
 protected:
  /// The rows that mention one of `wanted`, and none of `unwanted`.
  fs::path corpus(const std::string& name, const Names& wanted, const Names& unwanted = {},
                  const fs::path& source = example_corpus()) const {
    std::istringstream lines(read_file(source));
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
      const auto mentioned = [&](const std::string& label) {
        return line.find('"' + label) != std::string::npos;
      };
      if (std::ranges::any_of(wanted, mentioned) && std::ranges::none_of(unwanted, mentioned))
        kept += line + "\n";
    }
    return folder.write(name + ".jsonl", kept);
  }

  void train_base(Arguments overrides) const {
    overrides.insert(overrides.begin(),
                     {"data.path=" + old_rows.string(), "train.epochs=3", "train.batch_size=16",
                      "model.scratch.width=32", "model.scratch.inner_width=64"});
    succeed(1, training(overrides));
  }

  Arguments updating(const fs::path& data, const std::string& out,
                     const Arguments& more = {}) const {
    Arguments arguments = {"update", base, "--data", data, "--out", folder / out};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  static std::string refusal(const Arguments& arguments) {
    const Finished result = run_modex(1, arguments);
    EXPECT_EQ(result.status, 2) << result.err;
    return result.err;
  }

  /// Answers with every bit of their confidences.
  static std::string answers_in(const fs::path& model, const std::string& domain) {
    const auto alone = make_local_communicator();
    const Names texts = {"wake me at six am", "will it rain on monday", "dim the kitchen lights"};
    std::string answers;
    for (const Prediction& answer : predict(*ShardedNluModel::load(model, {alone.get()}), texts, {},
                                            Names(texts.size(), domain))) {
      EXPECT_EQ(answer.parse.domain, domain);
      answers += to_json_line(answer) + format_text("{:a}\n", answer.intent_confidence);
    }
    return answers;
  }

  /// The share of an intent's test rows that a run's model gives that intent.
  double recall(const std::string& out, const std::string& intent) const {
    const Json evaluation = read_json(folder / out / "evaluation.json");
    for (const Json& row : evaluation.at("intents")) {
      if (row.at("intent") == intent)
        return row.at("intent_right").get<double>() / row.at("count").get<double>();
    }
    return 0;
  }

  /// The old files that an update has changed, apart from its records.
  Names changed_units(const std::string& out) const {
    Names changed;
    for (const auto& [file, bytes] : contents_of(base / "units")) {
      if (read_file(folder / out / "model/units" / file) != bytes)
        changed.push_back(fs::path(file).stem());
    }
    return changed;
  }

  fs::path base = run / "model";
  fs::path old_rows = corpus("old", {""}, {"lists_remove", "music"});
  fs::path team_rows = corpus("team", {"lists", "music"});
};

}  // namespace modex
