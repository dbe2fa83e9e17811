#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/enums.h"

namespace modex {

/// Keeps keys in the order they were written, which is what people read.
using Json = nlohmann::ordered_json;

/// Throws a LimitError if the text nests more than `deepest` levels, or has an object of more than
/// `most_fields`. Call it before parsing, since the library recurses to copy or print a value, and
/// searches all of an object's keys to add one.
void check_json_shape(std::string_view text, size_t deepest, size_t most_fields = SIZE_MAX);

Json read_json(const std::filesystem::path& path);
void write_json(const std::filesystem::path& path, const Json& value);

/// The library's message without its error code.
std::string json_problem(const Json::exception& error);

/// Returns `convert(read_json(path))`, naming the file if a key is missing or has the wrong type.
template <typename Convert>
auto read_json(const std::filesystem::path& path, Convert convert) {
  try {
    return convert(read_json(path));
  } catch (const Json::exception& error) {
    throw InputError("{}: {}", path.string(), json_problem(error));
  }
}

}  // namespace modex

template <modex::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(auto& json, E value) { json = modex::name_of(value); }
  static void from_json(const auto& json, E& value) {
    value = modex::named<E>(json.template get<std::string>());
  }
};
