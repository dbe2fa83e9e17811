#include "core/json.h"

#include "core/files.h"

namespace modex {
namespace {

// Before parsing, since the library recurses to copy or print a value.
void check_nesting(std::string_view text, const fs::path& path) {
  constexpr int kDeepest = 64;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if ((c == '{' || c == '[') && ++depth > kDeepest) {
      throw InputError("{}: the nesting is deeper than the limit of {}", path.string(), kDeepest);
    }
  }
}

}  // namespace

Json read_json(const fs::path& path) {
  const std::string text = read_file(path);
  check_nesting(text, path);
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
