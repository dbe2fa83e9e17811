#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace modex {

/// Keeps keys in the order they were written, which is what people read.
using Json = nlohmann::ordered_json;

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
