#include "cli/source_flags.h"

#include <algorithm>
#include <climits>
#include <functional>

namespace modex {
namespace {

using Words = std::vector<std::string>;

void on_encoding(CLI::App& command, const std::function<void(const std::string&)>& set) {
  command.add_option_function<std::string>(
      "--encoding", set, "Of input that is not UTF-8 and has no byte-order mark, as windows-1252");
}

void on_offsets(CLI::App& command, const std::function<void(const std::string&)>& set) {
  command.add_option_function<std::string>("--offsets", set, "What the offsets of spans count")
      ->check(CLI::IsMember(all_names<OffsetUnit>()));
}

void on_columns(CLI::App& command, const std::function<void(const Words&)>& set) {
  command.add_option_function<Words>("--columns", set,
                                     "FIELD=NAME: the column that holds text, intent, domain, "
                                     "split or slots, or a pair's premise, hypothesis or label");
}

void on_split_seed(CLI::App& command, const std::function<void(const int&)>& set) {
  command
      .add_option_function<int>("--split-seed", set,
                                "Chooses the splits that are made. Default: the model's, or 0")
      ->check(CLI::Range(0, INT_MAX));
}

/// The place in `kFields` of the FIELD of FIELD=NAME.
size_t field_in(const std::string& word) {
  const auto& fields = SourceOptions::kFields;
  const size_t equals = word.find('=');
  const auto* field = std::ranges::find(fields, word.substr(0, equals));
  if (field == fields.end() || equals >= word.size() - 1) {
    throw InputError("--columns takes FIELD=NAME, not '{}'; the fields are: {}", word,
                     listing({fields.begin(), fields.end()}));
  }
  return field - fields.begin();
}

}  // namespace

void add_encoding(CLI::App& command, std::string& encoding) {
  on_encoding(command, [&](const std::string& name) { encoding = name; });
}

void add_split_seed(CLI::App& command, SourceOptions& options) {
  on_split_seed(command, [&](int seed) { options.split_seed = seed; });
}

void add_source_flags(CLI::App& command, SourceOptions& options) {
  add_encoding(command, options.encoding);
  on_offsets(command, [&](const std::string& name) { options.offsets = named<OffsetUnit>(name); });
  on_columns(command, [&](const Words& words) {
    for (const std::string& word : words)
      options.columns[field_in(word)] = word.substr(word.find('=') + 1);
  });
}

void add_source_flags(CLI::App& command, Words& overrides) {
  on_encoding(command,
              [&](const std::string& name) { overrides.push_back("data.encoding=" + name); });
  on_offsets(command,
             [&](const std::string& name) { overrides.push_back("data.offsets=" + name); });
  on_split_seed(command,
                [&](int seed) { overrides.push_back(format_text("data.split_seed={}", seed)); });
  on_columns(command, [&](const Words& words) {
    // The flag takes all the words after it, the overrides too.
    for (const std::string& word : words) {
      const bool is_column =
          std::ranges::count(SourceOptions::kFields, word.substr(0, word.find('='))) > 0;
      overrides.push_back(is_column ? "data.columns." + word : word);
    }
  });
}

}  // namespace modex
