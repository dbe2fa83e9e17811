#include "core/json.h"

#include "core/files.h"
#include "core/json_nesting.h"

namespace modex {

Json read_json(const fs::path& path) {
  const std::string text = read_file(path);
  // Before parsing, since the library recurses to copy or print a value.
  constexpr int kDeepest = 64;
  if (nests_deeper_than(kDeepest, text))
    throw InputError("{}: the nesting is deeper than the limit of {}", path.string(), kDeepest);
  try {
    return Json::parse(text);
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
