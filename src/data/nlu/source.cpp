#include "data/nlu/source.h"

#include "core/files.h"
#include "data/nlu/formats/readers.h"
#include "data/nlu/source_files.h"

namespace modex {

void read_source_file(const fs::path& file, const RowSink& sink) {
  std::ifstream input = open_input(file);
  ImportLog log;
  TextReader text(input, file.string(), log);
  if (text.peek().empty()) throw InputError("{} has no rows", file.string());
  const std::optional<Split> named = split_in_file_name(file);
  read_json_lines(text, [&](SourceRow row) {
    tidy_row(row);
    const std::optional<Split> split = row.split ? row.split : named;
    if (!split)
      throw InputError(
          "there is no 'partition' field, and the file is not named train, dev or test");
    sink(*split, row.utterance);
  });
  log.raise();
}

}  // namespace modex
