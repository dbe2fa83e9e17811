#pragma once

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

struct DataConfig {
  /// A store, or a source that is imported on first use.
  std::string path;
  /// The data set to download when there is no path.
  std::string fetch;
  /// How many ranks open the store and stream batches to the others.
  int readers = 1;
  NluView view;
  NliView pairs;
  /// The field of a source that holds a pair's signature. Empty to detect it.
  std::string signature_key;
  /// A file of word vectors, or `glove`. Empty to learn them.
  std::string embeddings;
};

}  // namespace modex
