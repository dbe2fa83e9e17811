#include "core/json.h"

#include "core/files.h"

namespace modex {

Json read_json(const fs::path& path) {
  try {
    return Json::parse(read_file(path));
  } catch (const Json::exception& error) {
    throw InputError("{} is not valid JSON: {}", path.string(), json_problem(error));
  }
}

void write_json(const fs::path& path, const Json& value) {
  // Paths need not be UTF-8.
  write_file(path, value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::string json_problem(const Json::exception& error) {
  const std::string text = error.what();
  return text.substr(text.find("] ") + 2);
}

}  // namespace modex
