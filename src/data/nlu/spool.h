#pragma once

#include <fstream>

#include "core/files.h"
#include "data/labels.h"
#include "text/utterance.h"

namespace modex {

/// Keeps texts and slots on disk until all rows are known, so that a source is read only once.
class RowSpool {
 public:
  /// Its temporary file is in the folder of `beside`.
  explicit RowSpool(const fs::path& beside);

  void append(const Utterance& row);
  void rewind();
  /// Sets the text and the slots of the next row.
  void read(Utterance& row);
  size_t slot_names() const { return slot_names_.names.size(); }

 private:
  void put(size_t number);
  int32_t get();
  void check() const;

  StagedFile file_;
  std::fstream stream_;
  Labels slot_names_;
};

}  // namespace modex
