#include "text/wordpiece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "text/category.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr size_t kLongestWord = 100;

// The ranges that Hugging Face's BertNormalizer sets apart.
constexpr auto kChinese = std::to_array<Range>({{0x3400, 0x4DC0},
                                                {0x4E00, 0xA000},
                                                {0xF900, 0xFB00},
                                                {0x20000, 0x2A6E0},
                                                {0x2A700, 0x2B820},
                                                {0x2B920, 0x2CEB0},
                                                {0x2F800, 0x2FA20}});

bool is_chinese(char32_t c) {
  return std::ranges::any_of(kChinese, [code = static_cast<int32_t>(c)](Range range) {
    return code >= range.begin && code < range.end;
  });
}

bool is_dropped(char32_t c) {
  if (c == U'\t' || c == U'\n' || c == U'\r') return false;
  return c == 0xFFFD || category(c) >= UTF8PROC_CATEGORY_CC;
}

bool is_punctuation(char32_t c) {
  if (c < 0x80) return std::ispunct(static_cast<int>(c)) != 0;
  return category(c) >= UTF8PROC_CATEGORY_PC && category(c) <= UTF8PROC_CATEGORY_PO;
}

/// A normalised word, and for each of its code points the one in the text that it came from.
struct Word {
  std::u32string text;
  std::vector<int32_t> origins;
};

class WordPiece final : public Tokenizer {
 public:
  explicit WordPiece(const TokenizerSpec& spec)
      : lower_case_(spec.lower_case),
        strip_accents_(spec.strip_accents),
        split_chinese_(spec.split_chinese) {
    if (!is_valid_utf8(spec.vocabulary)) throw InputError("vocab.txt is not UTF-8");
    std::istringstream lines(spec.vocabulary);
    for (std::string line; std::getline(lines, line); ++size_) {
      if (line.ends_with('\r')) line.pop_back();
      ids_[decode_utf8(line)] = size_;
    }
    special_ = {required(U"[CLS]"), required(U"[SEP]"), required(U"[UNK]")};
  }

  std::vector<Token> split(std::string_view text) const override {
    std::vector<Token> pieces;
    Word word;
    const auto end_word = [&] {
      if (!word.text.empty()) append_pieces(word, pieces);
      word = {};
    };
    const std::u32string characters = decode_utf8(text);
    for (int32_t i = 0; i < std::ssize(characters); ++i) {
      if (is_dropped(characters[i])) continue;
      const bool chinese = split_chinese_ && is_chinese(characters[i]);
      for (const char32_t c : normalise(characters[i])) {
        const bool alone = chinese || is_punctuation(c);
        if (alone || is_space(c)) end_word();
        if (is_space(c)) continue;
        word.text += c;
        word.origins.push_back(i);
        if (alone) end_word();
      }
    }
    end_word();
    return pieces;
  }

  SpecialIds special_ids() const override { return special_; }
  int32_t size() const override { return size_; }

 private:
  int32_t required(const std::u32string& token) const {
    const auto found = ids_.find(token);
    if (found == ids_.end()) throw InputError("vocab.txt lacks {}", encode_utf8(token));
    return found->second;
  }

  std::u32string normalise(char32_t c) const {
    std::u32string result(1, c);
    if (strip_accents_) {
      std::array<utf8proc_int32_t, 8> parts{};  // A canonical decomposition has at most 4.
      const auto count = utf8proc_decompose_char(static_cast<int32_t>(c), parts.data(),
                                                 parts.size(), UTF8PROC_DECOMPOSE, nullptr);
      result.assign(parts.begin(), parts.begin() + count);
      std::erase_if(result, [](char32_t part) { return category(part) == UTF8PROC_CATEGORY_MN; });
    }
    if (!lower_case_) return result;
    if (result == U"\u0130") return U"i\u0307";  // The one letter whose lower case is two.
    std::ranges::transform(result, result.begin(), to_lower);
    return result;
  }

  // Longest match first. A word with any unknown part is one unknown piece.
  void append_pieces(const Word& word, std::vector<Token>& pieces) const {
    const size_t before = pieces.size();
    const size_t length = word.text.size();
    size_t begin = 0;
    for (size_t end = length; end > begin && length <= kLongestWord;) {
      const auto found =
          ids_.find((begin > 0 ? U"##" : U"") + word.text.substr(begin, end - begin));
      if (found == ids_.end()) {
        --end;
        continue;
      }
      pieces.push_back({found->second, {word.origins[begin], word.origins[end - 1] + 1}});
      begin = std::exchange(end, length);
    }
    if (begin == length) return;
    pieces.resize(before);
    pieces.push_back({special_.unknown, {word.origins.front(), word.origins.back() + 1}});
  }

  bool lower_case_;
  bool strip_accents_;
  bool split_chinese_;
  std::unordered_map<std::u32string, int32_t> ids_;
  int32_t size_ = 0;
  SpecialIds special_;
};

}  // namespace

std::unique_ptr<Tokenizer> make_wordpiece(const TokenizerSpec& spec) {
  return std::make_unique<WordPiece>(spec);
}

}  // namespace modex
