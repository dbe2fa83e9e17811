#include "text/encoding.h"

#include "text/unicode.h"
#include "text/words.h"

namespace modex {

Encoding encode(const Tokenizer& tokenizer, std::string_view text, int64_t most_ids,
                const Affixes& affixes) {
  const std::vector<Token> pieces = tokenizer.split(text);
  const int64_t kept = std::min(std::ssize(pieces), most_ids - 2);

  const std::u32string characters = decode_utf8(text);
  Encoding encoding{.words = affixes.cut(characters, split_words(characters)),
                    .truncated = kept < std::ssize(pieces)};
  encoding.ids.push_back(tokenizer.special_ids().first);
  for (int64_t i = 0; i < kept; ++i) encoding.ids.push_back(pieces[i].id);
  encoding.ids.push_back(tokenizer.special_ids().last);

  int32_t next = 0;
  for (const Range word : encoding.words) {
    // This also passes over a bare word-boundary piece, which covers no part of the word.
    while (next < std::ssize(pieces) && pieces[next].range.end <= word.begin) ++next;
    const bool has_piece = next < std::ssize(pieces) && pieces[next].range.begin < word.end;
    // A word that normalises to nothing borrows the piece before it.
    const int32_t piece = has_piece ? next + 1 : next;
    if (piece > kept) break;
    const bool shared = !encoding.anchors.empty() && encoding.anchors.back().piece == piece;
    encoding.anchors.push_back({piece, shared ? encoding.anchors.back().shift + 1 : 0});
  }
  return encoding;
}

}  // namespace modex
