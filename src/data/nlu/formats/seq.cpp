#include <vector>

#include "core/format.h"
#include "data/nlu/formats/bio.h"
#include "data/nlu/formats/readers.h"

namespace modex {

void read_seq(TextReader& words, TextReader* tags, TextReader& intents, const SourceSink& sink) {
  std::vector files = {&words, &intents};
  if (tags != nullptr) files.push_back(tags);
  TextReader& tagged = tags != nullptr ? *tags : words;
  for (int64_t number = 1;; ++number) {
    std::vector<TextLine> lines(files.size());
    TextReader* ended = nullptr;
    TextReader* blank = nullptr;
    const TextReader* filled = nullptr;
    bool more = false;
    for (size_t i = 0; i < files.size(); ++i) {
      const bool has_line = files[i]->next(lines[i]);
      more |= has_line;
      if (!has_line) ended = files[i];
      if (trim_blanks(lines[i].text).empty()) {
        blank = files[i];
      } else {
        filled = files[i];
      }
    }
    if (!more) return;
    if (filled == nullptr) continue;
    if (ended != nullptr)
      ended->stop(number, format_text("the file has ended, but {} has more lines", filled->name()));
    if (blank != nullptr) {
      blank->reject(number,
                    format_text("the line is blank, but that of {} is not", filled->name()));
      continue;
    }
    tagged.attempt(number, [&] {
      const std::vector<std::string> tokens = spaced_tokens(lines[0].text);
      Annotation joined =
          join_tagged(tokens,
                      tags != nullptr ? spaced_tokens(lines[2].text)
                                      : std::vector<std::string>(tokens.size(), "O"),
                      tagged, number);
      intents.attempt(number, [&] {
        sink({{std::move(joined.text), "", lines[1].text, std::move(joined.slots)}});
      });
    });
  }
}

}  // namespace modex
