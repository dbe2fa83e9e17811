#include "core/json.h"

#include "core/files.h"
#include "core/limits.h"

namespace modex {

namespace {

class ShapeChecker final : public Json::json_sax_t {
 public:
  ShapeChecker(size_t deepest, size_t most_fields) : deepest_(deepest), most_fields_(most_fields) {}

  bool start_object(size_t /*size*/) override {
    fields_.push_back(0);
    if (fields_.size() <= deepest_) return true;
    throw LimitError("the nesting is deeper than the limit of {}", deepest_);
  }
  bool key(std::string& /*name*/) override {
    if (++fields_.back() <= most_fields_) return true;
    throw LimitError("an object has more fields than the limit of {}", most_fields_);
  }
  bool end_object() override {
    fields_.pop_back();
    return true;
  }
  bool start_array(size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  // The parse that follows reports it.
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  size_t deepest_;
  size_t most_fields_;
  std::vector<size_t> fields_;
};

}  // namespace

void check_json_shape(std::string_view text, size_t deepest, size_t most_fields) {
  // A usual row has too few brackets and bytes to pass a limit, and is then parsed only once.
  const size_t brackets = std::ranges::count(text, '{') + std::ranges::count(text, '[');
  if (brackets <= deepest && text.size() <= most_fields) return;
  ShapeChecker checker(deepest, most_fields);
  Json::sax_parse(text, &checker);
}

Json read_json(const fs::path& path) {
  constexpr size_t kDeepest = 64;
  const std::string text = read_file(path);
  try {
    check_json_shape(text, kDeepest);
    return Json::parse(text);
  } catch (const LimitError& error) {
    throw InputError("{}: {}", path.string(), error.what());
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
