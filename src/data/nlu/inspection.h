#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/data.h"
#include "data/import_log.h"
#include "data/labels.h"
#include "data/split.h"
#include "text/utterance.h"

namespace modex {

/// One kind of thing that is wrong with a corpus.
struct DataFinding {
  static constexpr size_t kMostExamples = 100;

  std::string name;
  /// What is counted, for people.
  std::string title;
  bool is_error = false;
  int64_t count = 0;
  std::vector<std::string> examples;
};

struct DataReport {
  /// By domain and intent.
  std::map<std::string, std::map<std::string, PerSplit<int64_t>>> intents;
  /// Spans, by slot name.
  std::map<std::string, PerSplit<int64_t>> slots;
  /// Every kind, also those with a count of 0.
  std::vector<DataFinding> findings;

  /// The kinds that were found.
  int64_t warnings() const;
  /// The bad rows.
  int64_t errors() const;
};

/// Checks a corpus in one pass. It keeps a few numbers for each distinct text.
class DataInspector {
 public:
  static constexpr int64_t kFewRows = 10;
  static constexpr size_t kManyWords = 64;
  static constexpr size_t kManyCharacters = 1000;

  DataInspector();
  void add(Split split, const Utterance& row);
  /// `log` has the bad rows of a source.
  DataReport finish(const ImportLog& log = {});

 private:
  struct SeenText {
    uint32_t label = 0;
    uint8_t splits = 0;
    bool conflict = false;
  };

  void compare_with_earlier(Split split, const Utterance& row);

  DataReport report_;
  Labels labels_;
  std::unordered_map<uint64_t, SeenText> seen_;
};

DataReport inspect_store(const std::filesystem::path& store);
/// For a source that does not import: its bad rows, and the report on the others.
DataReport inspect_bad_source(const std::filesystem::path& source,
                              const SourceOptions& options = {});

}  // namespace modex
