#pragma once

#include <cstdint>

#include "data/nlu/source_row.h"
#include "data/text_reader.h"

// Each reader logs a bad row and reads on. It throws a ReadingStopped if it cannot.
namespace modex {

enum class SourceFormat : uint8_t {
  kUnknown,
  kJsonLines,
  /// JSON Lines in the layout of MASSIVE or SLURP.
  kPublished,
  /// JSON Lines with neither texts nor intents, such as a log.
  kOtherRows,
  /// One JSON value, which may be broken.
  kJsonFile,
  kTable,
  kConll,
  /// Rasa's training data, if it has the key `nlu`.
  kYaml,
  kRasaMarkdown,
  kSeq,
  kStore
};

/// Tells a file's format from its first lines, which stay unread.
SourceFormat detect_format(TextReader& text);
bool starts_as_rasa_markdown(const std::deque<TextLine>& lines);
/// Whether `read_json_file` would find utterances. It reads the whole file.
bool is_json_of_utterances(TextReader& text);

void read_json_lines(TextReader& text, const SourceSink& sink);
/// An array of rows, an object of such arrays by split, or a file of Rasa, LUIS or CLU.
void read_json_file(TextReader& text, const SourceSink& rows, const RuleSink& rules);
/// CSV or TSV with a header.
void read_table(TextReader& text, const SourceSink& sink);
void read_conll(TextReader& text, const SourceSink& sink);
/// False if the file is some other YAML.
bool read_rasa_yaml(TextReader& text, const SourceSink& rows, const RuleSink& rules);
void read_rasa_markdown(TextReader& text, const SourceSink& rows, const RuleSink& rules);
/// The files seq.in, seq.out and label. Without `tags`, the rows have no slots.
void read_seq(TextReader& words, TextReader* tags, TextReader& intents, const SourceSink& sink);

}  // namespace modex
