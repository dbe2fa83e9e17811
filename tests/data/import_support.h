#pragma once

#include "data/nlu/import.h"
#include "data/service/nlu_store.h"
#include "support/files.h"

namespace modex {

/// Imports files of its own folder, with a cache that is not the user's.
class ImportTest : public testing::Test {
 protected:
  using Rows = PerSplit<std::vector<Utterance>>;

  static Rows rows_in(const fs::path& file) {
    Rows rows;
    const NluStore opened(file);
    for (const Split split : kSplits)
      opened.for_each(split, [&](const Utterance& row) { rows[split].push_back(row); });
    return rows;
  }

  /// Keeps what `action` says on standard error in `notes`.
  template <typename Action>
  void listen_to(Action action) {
    testing::internal::CaptureStderr();
    try {
      action();
    } catch (...) {
      notes = testing::internal::GetCapturedStderr();
      throw;
    }
    notes = testing::internal::GetCapturedStderr();
  }

  Rows import(const std::vector<fs::path>& sources, const ImportOptions& options = {}) {
    listen_to([&] { import_nlu(sources, store, options); });
    return rows_in(store);
  }
  /// The training rows, which in a file of two rows are all.
  std::vector<Utterance> read(const std::string& content, const std::string& name = "data") {
    return import({folder.write(name, content)})[Split::kTrain];
  }
  std::string error_for(const std::string& content, const std::string& name = "data") {
    return input_error_of([&] { read(content, name); });
  }

  TemporaryFolder folder;
  fs::path store = folder / "store.h5";
  std::string notes;

 private:
  ScopedVariable cache_{"MODEX_CACHE", folder / "cache"};
};

}  // namespace modex
