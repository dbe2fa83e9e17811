#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"
#include "data/text_reader.h"

namespace modex {

/// A value in a JSON file. It is only a view of the text, so it knows its line, and a large file
/// is parsed a row at a time.
struct JsonPart {
  std::string_view text;
  int64_t line = 1;
  /// Its name in its object.
  std::string key;
  /// Its place in its array, from 1, if it shares its line with the item before it.
  size_t item = 0;

  bool is_array() const { return text.starts_with('['); }
  bool is_object() const { return text.starts_with('{'); }
  /// An array's items or an object's fields.
  std::vector<JsonPart> parts() const;
  Json value() const { return Json::parse(text); }
};

/// A file that is one JSON value.
class JsonDocument {
 public:
  /// Reads the rest of `file`, and stops it if that is not JSON.
  explicit JsonDocument(TextReader& file);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument() = default;

  TextReader& file() const { return *file_; }
  const JsonPart& root() const { return root_; }

  /// Calls `read` with each item of an array, which may also be null or absent. An InputError makes
  /// the item a bad row.
  void for_each(const JsonPart& array,
                const std::function<void(const Json& item, int64_t line)>& read) const;
  /// The same for rows, which may be no longer than a line.
  void for_each_row(const JsonPart& array,
                    const std::function<void(const Json& item, int64_t line)>& read) const;
  /// An object's field, which has no text if it is absent.
  JsonPart field(const JsonPart& object, std::string_view key) const;

 private:
  TextReader* file_;
  std::string text_;
  JsonPart root_;
};

}  // namespace modex
