// An entry point for each parser. MODEX_FUZZ names the one that libFuzzer drives.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>

#include "core/format.h"
#include "core/log.h"
#include "data/download/fetch.h"
#include "data/json_row.h"
#include "data/nli/row.h"
#include "data/nli/table.h"
#include "data/nli/vectors.h"
#include "data/nlu/formats/mapping.h"
#include "data/nlu/formats/markup.h"
#include "data/nlu/formats/readers.h"
#include "models/encoders/shape.h"
#include "models/encoders/weight_files.h"
#include "nn/safetensors.h"
#include "text/entity_matcher.h"
#include "text/tokenizers/tokenizer_json.h"
#include "text/unicode.h"
#include "text/wordpiece.h"
#include "text/words.h"

namespace modex {
namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "broken invariant: " << what << '\n';
  std::abort();
}

void check_slots(const std::string& text, const std::vector<Slot>& slots) {
  require(is_valid_utf8(text), "a text is UTF-8");
  int32_t covered = 0;
  for (const auto& [name, range] : slots) {
    require(covered <= range.begin && range.begin < range.end, "slots are in order and not empty");
    require(!name.empty() && is_valid_utf8(name), "a slot has a name");
    covered = range.end;
  }
  require(covered <= std::ssize(decode_utf8(text)), "slots lie within the text");
}

void check_row(SourceRow row) {
  tidy_row(row);
  const Utterance tidy = row.utterance;
  check_slots(tidy.text, tidy.slots);
  require(!tidy.text.empty() && !tidy.intent.empty(), "a row has a text and an intent");
  require(is_valid_utf8(tidy.intent) && is_valid_utf8(tidy.domain), "labels are UTF-8");
  tidy_row(row);
  require(row.utterance == tidy, "tidying twice changes nothing");
}

void check_rule(EntityRule rule) {
  tidy_rule(rule);
  const std::u32string text = U"at 9:30 to  Rome, or 北京";
  for (const Slot& match : EntityMatcher({rule}).matches(text, split_words(text)))
    check_slots(encode_utf8(text), {match});
}

struct MemoryText {
  explicit MemoryText(const std::string& bytes) : input(bytes), text(input, "input", log) {}

  ImportLog log;
  std::istringstream input;
  TextReader text;
};

/// For readers that take a path.
fs::path as_file(const std::string& bytes) {
  static const int descriptor = ::memfd_create("input", 0);
  require(::ftruncate(descriptor, 0) == 0 &&
              ::pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input can be written");
  return format_text("/proc/self/fd/{}", descriptor);
}

void decoding(const std::string& bytes) {
  MemoryText file(bytes);
  detect_format(file.text);
  int64_t previous = 0;
  for (TextLine line; file.text.next(line); previous = line.number) {
    require(line.number > previous, "lines ascend");
    require(is_valid_utf8(line.text), "a line is UTF-8");
    require(line.text.find_first_of("\r\n") == std::string::npos, "a line has no line end");
  }
}

template <auto Read>
void rows_of(const std::string& bytes) {
  MemoryText file(bytes);
  Read(file.text, check_row);
}

template <auto Read>
void rows_and_rules_of(const std::string& bytes) {
  MemoryText file(bytes);
  Read(file.text, check_row, check_rule);
}

// The layouts of a JSON file share this target, and each has a seed.
void json_file(const std::string& bytes) {
  MemoryText file(bytes);
  is_json_of_utterances(file.text);
  rows_and_rules_of<read_json_file>(bytes);
}

void inline_slots(const std::string& bytes) {
  const MarkedText marked = parse_inline_slots(bytes);
  if (!is_valid_utf8(bytes)) return;
  check_slots(marked.text, marked.slots);
  require(!marked.slots.empty() || marked.text == bytes, "a text without slots stays as it is");
  const Annotation strict = parse_annotation(bytes);
  check_slots(strict.text, strict.slots);
  require(align(strict, strict.text) == strict.slots, "slots align with their own text");
}

void rasa_markup(const std::string& bytes) {
  const MarkedText marked = parse_rasa_markup(bytes);
  check_slots(marked.text, marked.slots);
  require(!marked.slots.empty() || marked.text == bytes, "a text without slots stays as it is");
}

// The three files are parted by '|'.
void seq(const std::string& bytes) {
  std::istringstream input(bytes);
  std::array<std::string, 3> parts;
  for (std::string& part : parts) std::getline(input, part, '|');
  MemoryText words(parts[0]);
  MemoryText tags(parts[1]);
  MemoryText intents(parts[2]);
  read_seq(words.text, parts[1].empty() ? nullptr : &tags.text, intents.text, check_row);
}

void mapping(const std::string& bytes) {
  MemoryText file(bytes);
  for (const auto& [intent, domain] : read_domain_mapping(file.text))
    require(!intent.empty() && !domain.empty(), "a mapping has names");
}

void check_pair(const Json& row, int64_t /*line*/) {
  if (const std::optional<Pair> pair = pair_in(row, ""))
    require(!pair->premise.empty() && !pair->hypothesis.empty(), "a pair has two sentences");
  split_in(row);
}

void pairs(const std::string& bytes) { check_pair(parse_row(bytes), 1); }

void pair_table(const std::string& bytes) {
  MemoryText file(bytes);
  if (const auto header = find_pair_header(file.text))
    read_pair_table(file.text, *header, check_pair);
}

void vectors(const std::string& bytes) {
  const std::vector<std::string> words = {"a", "b", "."};
  const WordVectors found = read_vectors(as_file(bytes), words);
  require(found.values.size() == words.size() * found.width, "every word has a vector");
}

void safetensors(const std::string& bytes) { SafetensorsReader(as_file(bytes)).names(); }

// The text is the first line, and the vocabulary the rest.
void wordpiece(const std::string& bytes) {
  const std::string text = bytes.substr(0, bytes.find('\n'));
  const size_t flags = bytes.size();
  const auto tokenizer = make_wordpiece({TokenizerSpec::Kind::kWordPiece,
                                         "[CLS]\n[SEP]\n[UNK]" + bytes.substr(text.size()),
                                         (flags & 1U) != 0, (flags & 2U) != 0, (flags & 4U) != 0});
  const auto length = std::ssize(decode_utf8(text));
  int32_t previous = 0;
  for (const auto& [id, range] : tokenizer->split(text)) {
    require(id >= 0 && id < tokenizer->size(), "a piece is in the vocabulary");
    require(previous <= range.begin && range.begin < range.end && range.end <= length,
            "pieces are in order and within the text");
    previous = range.begin;
  }
}

// The text is the first line, and the file the rest.
void tokenizer_json(const std::string& bytes) {
  const std::string text = bytes.substr(0, bytes.find('\n'));
  const auto tokenizer = make_json_tokenizer(bytes.substr(text.size()));
  const auto length = std::ssize(decode_utf8(text));
  require(tokenizer->special_ids().unknown < tokenizer->size(), "the unknown token has an id");
  for (const auto& [id, range] : tokenizer->split(text)) {
    require(id >= 0 && id < tokenizer->size(), "a token is in the vocabulary");
    require(0 <= range.begin && range.begin <= range.end && range.end <= length,
            "a token is within the text");
  }
}

void encoder_config(const std::string& bytes) {
  const EncoderShape shape = read_json(as_file(bytes), shape_of_config);
  require(shape_of_config(config_of_shape(shape)) == shape,
          "an exported config has the same shape");
}

void shard_index(const std::string& bytes) {
  for (const fs::path file : read_json(as_file(bytes), shards_in))
    require(file == file.filename(), "a shard lies beside its index");
}

using FuzzTarget = void (*)(const std::string&);

FuzzTarget chosen_target() {
  const std::map<std::string, FuzzTarget> targets = {
      {"clu", json_file},
      {"conll", rows_of<read_conll>},
      {"csv", rows_of<read_table>},
      {"decoding", decoding},
      {"encoder_config", encoder_config},
      {"inline_slots", inline_slots},
      {"json_array", json_file},
      {"json_rows", rows_of<read_json_lines>},
      {"json_splits", json_file},
      {"luis", json_file},
      {"mapping", mapping},
      {"pair_table", pair_table},
      {"pairs", pairs},
      {"rasa", rows_and_rules_of<read_rasa_yaml>},
      {"rasa_json", json_file},
      {"rasa_markdown", rows_and_rules_of<read_rasa_markdown>},
      {"rasa_markup", rasa_markup},
      {"safetensors", safetensors},
      {"seq", seq},
      {"shard_index", shard_index},
      {"tokenizer_json", tokenizer_json},
      {"unigram_json", tokenizer_json},
      {"vectors", vectors},
      {"wordpiece", wordpiece}};
  const auto found = targets.find(environment("MODEX_FUZZ").value_or(""));
  if (found == targets.end()) throw Error("MODEX_FUZZ must name a file of tests/fuzz/seeds");
  return found->second;
}

}  // namespace

// The reader of word vectors refers to it, and the real one would bring the downloads along.
fs::path fetch_data(const std::string& name) { throw Error("a fuzzer cannot fetch {}", name); }

}  // namespace modex

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const modex::FuzzTarget target = modex::chosen_target();
  try {
    target({data, data + size});
  } catch (const modex::InputError&) {
    return 0;  // Any other exception is a finding.
  }
  return 0;
}
