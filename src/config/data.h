#pragma once

#include <array>
#include <string>

#include "core/enums.h"

namespace modex {

/// Which rows of a store are seen.
struct NluView {
  static constexpr int kAllRows = -1;
  static constexpr int kLastTimestep = 4;
  static constexpr int kLastTrial = 999;

  int timestep = kAllRows;
  /// Which of the random schedules.
  int trial = 0;
};

/// The ways to split a corpus of sentence pairs. They index arrays.
enum Variant : uint8_t { kJoint, kDisjoint, kMismatch, kNested };
constexpr auto kVariantNames = name_list("joint", "disjoint", "mismatch", "nested");
constexpr auto enum_names(Variant /*any*/) { return kVariantNames; }

/// Which rows of a store of sentence pairs are seen.
struct NliView {
  Variant variant = kJoint;
  /// At most so many training rows, always the same ones; 0 for all.
  int train_rows = 0;
};

/// What a span's start and end count. `auto` is code points, wherever UTF-16 cannot be meant.
enum class OffsetUnit : uint8_t { kAuto, kCodePoints, kUtf16, kUtf8 };
constexpr auto enum_names(OffsetUnit /*any*/) {
  return name_list("auto", "code-points", "utf-16", "utf-8");
}

/// What a source cannot say about itself.
struct SourceOptions {
  static constexpr auto kFields =
      name_list("text", "intent", "domain", "split", "slots", "premise", "hypothesis", "label");
  /// The places of those that sentence pairs have. Utterances have the ones before.
  enum PairField : uint8_t { kPremise = 5, kHypothesis, kLabel };
  static constexpr int kModelsSeed = -1;
  using Columns = std::array<std::string, kFields.size()>;

  /// Of files without a byte-order mark. Empty for UTF-8.
  std::string encoding;
  OffsetUnit offsets = OffsetUnit::kAuto;
  /// The column that holds each of `kFields`. Empty to go by the usual names.
  Columns columns;
  /// Of the splits that are made. By default it is the model's, or 0 if there is none.
  int split_seed = kModelsSeed;
  /// Not keys: the domain of rows that name none, and whether intents that nothing places among a
  /// model's domains may otherwise become a new one.
  std::string domain;
  bool guesses_new_domains = true;
};

struct DataConfig {
  static constexpr int kAutoReaders = 0;

  /// A store, or a source that is imported on first use.
  std::string path;
  /// The data set to download when there is no path.
  std::string fetch;
  /// How many ranks open the store and stream batches to the others.
  int readers = kAutoReaders;
  NluView view;
  NliView pairs;
  /// The field of a source that holds a pair's signature. Empty to detect it.
  std::string signature_key;
  /// A file of word vectors, or `glove`. Empty to learn them.
  std::string embeddings;
  SourceOptions source;
};

}  // namespace modex
