#include "data/nli/vectors.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "core/error.h"
#include "core/files.h"
#include "data/download/fetch.h"
#include "data/import_log.h"
#include "text/line_reader.h"

namespace modex {
namespace {

constexpr std::string_view kGaps = " \t";

bool is_gap(char c) { return c == ' ' || c == '\t'; }

int64_t count_fields(std::string_view line) {
  int64_t fields = is_gap(line[0]) ? 0 : 1;
  // Without branches, since nearly all of a large file passes only through here.
  for (size_t i = 1; i < line.size(); ++i)
    fields += static_cast<int>(is_gap(line[i - 1])) & static_cast<int>(!is_gap(line[i]));
  return fields;
}

std::string_view take_field(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(kGaps), rest.size()));
  const std::string_view field = rest.substr(0, rest.find_first_of(kGaps));
  rest.remove_prefix(field.size());
  return field;
}

template <typename T>
std::optional<T> parse(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
  return error == std::errc() && end == field.end() ? std::optional(value) : std::nullopt;
}

float take_number(std::string_view& rest) {
  const std::string_view field = take_field(rest);
  const auto value = static_cast<float>(parse<double>(field).value_or(NAN));
  if (std::isfinite(value)) return value;
  throw InputError("'{}' is not a number", field);
}

class VectorReader {
 public:
  explicit VectorReader(std::span<const std::string> words) {
    for (size_t i = 0; i < words.size(); ++i) places_.emplace(words[i], i);
    vectors_.found.resize(words.size());
  }

  void read(std::string_view line, int64_t number) {
    const int64_t numbers = count_fields(line) - 1;
    if (vectors_.width == 0 && start(line, numbers, number)) return;
    const std::string_view word = take_field(line);
    if (numbers > vectors_.width && continues_word(line, numbers - vectors_.width)) return;
    if (numbers != vectors_.width) {
      throw InputError("the vector has {} numbers, but line {} sets the width to {}", numbers,
                       first_line_, vectors_.width);
    }
    const auto place = places_.find(word);
    const bool wanted = place != places_.end() && vectors_.found[place->second] == 0;
    // The first vector is always parsed, to tell a file of another kind.
    if (!wanted && has_vector_) return;
    has_vector_ = true;
    std::vector<float> values(vectors_.width);
    for (float& value : values) value = take_number(line);
    if (!wanted) return;
    make_room();
    std::ranges::copy(values, vectors_.values.begin() + (place->second * vectors_.width));
    vectors_.found[place->second] = 1;
  }

  WordVectors finish(const fs::path& file) {
    if (!has_vector_) throw InputError("{} has no vectors", file.string());
    make_room();
    return std::move(vectors_);
  }

 private:
  // Takes the width from the first line. True if that is word2vec's header, "WORDS WIDTH".
  bool start(std::string_view line, int64_t numbers, int64_t number) {
    if (numbers == 0) throw InputError("the line must be a word and numbers, with spaces between");
    const bool counts_words = parse<uint32_t>(take_field(line)).has_value();
    const uint32_t width = parse<uint32_t>(take_field(line)).value_or(0);
    const bool header = numbers == 1 && counts_words && width > 0;
    vectors_.width = header ? width : numbers;
    first_line_ = number;
    return header;
  }

  // glove.840B has words with spaces, such as ". . .". No sentence gives such a word.
  static bool continues_word(std::string_view rest, int64_t extra_fields) {
    for (int64_t i = 0; i < extra_fields; ++i) {
      if (parse<double>(take_field(rest))) return false;
    }
    return true;
  }

  // Not until a vector has borne the width out, since a header can claim any.
  void make_room() { vectors_.values.resize(vectors_.found.size() * vectors_.width); }

  std::unordered_map<std::string_view, size_t> places_;
  WordVectors vectors_;
  int64_t first_line_ = 0;
  bool has_vector_ = false;
};

}  // namespace

fs::path vectors_file(const std::string& embeddings) {
  if (embeddings != "glove") return embeddings;
  try {
    return fetch_data(embeddings);
  } catch (const InputError& error) {
    throw InputError("data.embeddings: {}; to use a file of your own, give its path", error.what());
  }
}

WordVectors read_vectors(const fs::path& file, std::span<const std::string> words) {
  constexpr int64_t kMostProblems = 10;
  VectorReader reader(words);
  std::ifstream input = open_input(file);
  LineReader lines(input);
  ImportLog log;
  for (TextLine line; log.bad_row_count() < kMostProblems && lines.next(line);) {
    try {
      if (line.fault != TextLine::Fault::kNone) throw InputError("{}", lines.problem_of(line));
      if (line.text.find_first_not_of(kGaps) != std::string::npos)
        reader.read(line.text, line.number);
    } catch (const InputError& error) {
      log.reject(file.string(), line.number, error.what());
      if (line.fault != TextLine::Fault::kNone) break;
    }
  }
  log.raise();
  return reader.finish(file);
}

}  // namespace modex
