#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/files.h"
#include "infer/prediction.h"

namespace modex {

/// The files of `eval --out`: scores by intent and by slot, and every mistake.
class EvalReport {
 public:
  /// Throws an InputError if the folder has such files that are not an earlier report's.
  explicit EvalReport(const std::filesystem::path& folder);

  void add(const Utterance& gold, const Prediction& predicted);
  /// No file appears before this.
  void write();

 private:
  struct Counts {
    int64_t gold = 0;
    int64_t predicted = 0;
    int64_t right = 0;
    /// Only for intents.
    int64_t exact = 0;
  };
  /// By domain and name.
  using Table = std::map<std::pair<std::string, std::string>, Counts>;
  void add_slots(const Utterance& gold, const Utterance& parse);
  static std::string to_csv(const Table& table, bool of_intents);

  std::filesystem::path folder_;
  StagedFile errors_;
  Table intents_;
  Table slots_;
};

}  // namespace modex
