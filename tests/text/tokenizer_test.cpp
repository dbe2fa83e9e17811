#include "core/json.h"
#include "support/files.h"
#include "support/pretrained.h"
#include "support/tokens.h"
#include "text/encoding.h"
#include "text/sentencepiece.h"
#include "text/unicode.h"

namespace modex::tokenizer_test {
namespace {

using testing::ElementsAre;

std::unique_ptr<Tokenizer> wordpiece(bool lower_case = true) {
  return make_tokenizer({.kind = TokenizerSpec::Kind::kWordPiece,
                         .vocabulary = "[UNK]\n[CLS]\n[SEP]\ncafe\n##s\n,\n五\nCafé\n[\n",
                         .lower_case = lower_case,
                         .strip_accents = lower_case});
}

std::unique_ptr<Tokenizer> learned() {
  return make_tokenizer(
      learn_vocabulary({"wake me at nine", "nine, ten", "五点叫我", "五点起床", "明天五点"}, 200));
}

/// Each word has one anchor of its own, and a word with any visible text anchors in its first
/// piece.
void expect_one_label_per_word(const Tokenizer& tokenizer) {
  for (const std::string text :
       {"nine, ten ,eleven", "a 🙂🙂 b 👨\u200d👩", "\u200b wake \u00ad \u0007 me \u200b",
        "五点叫我 q五", "ﬁ ½ nine"}) {
    const Encoding encoding = encode(tokenizer, text, 512);
    const std::vector<Token> pieces = tokenizer.split(text);
    ASSERT_EQ(encoding.anchors.size(), encoding.words.size()) << text;
    for (size_t w = 0; w < encoding.words.size(); ++w) {
      const Range word = encoding.words[w];
      EXPECT_EQ(std::ranges::count(encoding.anchors, encoding.anchors[w]), 1) << text;
      const char32_t first = decode_utf8(text)[word.begin];
      if (first == 0x200b || first == 0xad || first == 7) continue;
      const Range piece = pieces.at(encoding.anchors[w].piece - 1).range;
      EXPECT_TRUE(piece.begin <= word.begin && word.begin < piece.end) << text << " word " << w;
    }
  }
}

TEST(WordPiece, NormalisesAndKeepsOffsets) {
  const std::vector<Token> pieces = wordpiece()->split(" CAFE\u0301S,五 cafex");
  std::vector<std::array<int32_t, 3>> found;
  found.reserve(pieces.size());
  for (const Token& piece : pieces) found.push_back({piece.id, piece.range.begin, piece.range.end});
  const std::vector<std::array<int32_t, 3>> expected = {
      {3, 1, 5}, {4, 6, 7}, {5, 7, 8}, {6, 8, 9}, {0, 10, 15}};
  EXPECT_EQ(found, expected);
  EXPECT_THAT(encode(*wordpiece(false), "Café", 9).ids, ElementsAre(1, 7, 2));
}

TEST(WordPiece, ASpecialTokenInTheTextStaysText) {
  EXPECT_THAT(encode(*wordpiece(), "[SEP]", 9).ids, ElementsAre(1, 8, 0, 0, 2));
}

TEST(Encoding, GivesOneLabelPerWord) {
  expect_one_label_per_word(*wordpiece());
  expect_one_label_per_word(*learned());
}

TEST(Encoding, WordsThatShareAPieceAreToldApart) {
  const Encoding encoding = encode(*learned(), "五点", 9);
  ASSERT_EQ(encoding.anchors.size(), 2);
  EXPECT_EQ(encoding.anchors[1], (Anchor{encoding.anchors[0].piece, 1}));
}

TEST(Encoding, TruncatesOnlyPastTheLimit) {
  EXPECT_FALSE(encode(*wordpiece(), "cafe cafes", 5).truncated);
  const Encoding cut = encode(*wordpiece(), "cafe cafes cafe", 5);
  EXPECT_TRUE(cut.truncated);
  EXPECT_THAT(cut.ids, ElementsAre(1, 3, 3, 4, 2));
  EXPECT_EQ(cut.anchors.size(), 2);
}

TEST(ScratchVocabulary, RepeatsFoldsCaseAndGrowsToFitItsAlphabet) {
  std::vector<std::string> texts = {"wake me", "wake up"};
  for (char32_t c = 0x4E00; c < 0x4F00; ++c) texts.push_back(encode_utf8({&c, 1}));
  const TokenizerSpec spec = learn_vocabulary(texts, 10);
  EXPECT_TRUE(spec.vocabulary == learn_vocabulary(texts, 10).vocabulary);
  const auto tokenizer = make_tokenizer(spec);
  EXPECT_EQ(encode(*tokenizer, "WAKE", 9).ids, encode(*tokenizer, "wake", 9).ids);
  EXPECT_THAT(encode(*tokenizer, "丁", 9).ids, testing::Not(testing::Contains(3)));
  EXPECT_THAT(encode(*tokenizer, "Ж", 9).ids, testing::Contains(3));
}

using PretrainedTokenizer = PretrainedTest;
INSTANTIATE_TEST_SUITE_P(Hub, PretrainedTokenizer, hub_encoders());

TEST_P(PretrainedTokenizer, MatchesHuggingFaceOnAwkwardText) {
  const auto tokenizer = make_tokenizer(source().tokenizer);
  expect_tokens_of(*tokenizer, reference() / "awkward.json", 10);
  expect_one_label_per_word(*tokenizer);
  if (GetParam() == "xlmr") {
    EXPECT_THAT(encode(*tokenizer, "Hello World!", 512).ids, ElementsAre(0, 35378, 6661, 38, 2));
    EXPECT_THAT(encode(*tokenizer, "\U00013000", 512).ids, ElementsAre(0, 6, 3, 2));
  }
}

TEST_P(PretrainedTokenizer, MatchesHuggingFaceOnAllOfThreeLanguages) {
  if (lacks_real_data(real_data_folder() / "massive"))
    GTEST_SKIP() << "MASSIVE is not in MODEX_DATA";
  const auto tokenizer = make_tokenizer(source().tokenizer);
  for (const char* file : {"en-US.json", "de-DE.json", "zh-CN.json"})
    expect_tokens_of(*tokenizer, reference() / file, 16521);
}

}  // namespace
}  // namespace modex::tokenizer_test
