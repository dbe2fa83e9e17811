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
  /// JSON that is broken, or is not an object per line.
  kOtherJson,
  kTable,
  kConll,
  /// Rasa's training data, if it has the key `nlu`.
  kYaml,
  kSeq,
  kStore
};

/// Tells a file's format from its first lines, which stay unread.
SourceFormat detect_format(TextReader& text);

void read_json_lines(TextReader& text, const SourceSink& sink);
/// CSV or TSV with a header.
void read_table(TextReader& text, const SourceSink& sink);
void read_conll(TextReader& text, const SourceSink& sink);
/// False if the file is some other YAML.
bool read_rasa(TextReader& text, const SourceSink& sink);
/// The files seq.in, seq.out and label.
void read_seq(TextReader& words, TextReader& tags, TextReader& intents, const SourceSink& sink);

}  // namespace modex
