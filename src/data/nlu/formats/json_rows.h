#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/json.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/source_row.h"

namespace modex {

/// Turns the JSON objects of one file into rows.
class JsonRows {
 public:
  /// `unit` is what the format's spans count, where --offsets does not say.
  explicit JsonRows(TextReader& file, OffsetUnit unit = OffsetUnit::kAuto)
      : file_(&file), unit_(unit) {}

  SourceRow read(const Json& row, int64_t line);
  /// Names the fields that were ignored, and refuses a chosen one that no row had.
  void finish();

 private:
  SourceRow read_plain(const Json& row, const std::vector<std::string>& keys, int64_t line);

  TextReader* file_;
  OffsetUnit unit_;
  std::set<std::string> ignored_;
  std::set<FieldPlaces::Role> roles_;
};

}  // namespace modex
