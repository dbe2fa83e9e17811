#include <gmock/gmock.h>

#include "core/random.h"
#include "text/tags.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex::text_test {
namespace {

using testing::ElementsAre;

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words;
  for (const Range word : split_words(decode_utf8(text))) words.push_back(slice(text, word));
  return words;
}

std::vector<std::string> slot_names() { return {"date", "time"}; }

TEST(Words, PunctuationEmojiAndUnspacedCharactersStandAlone) {
  EXPECT_THAT(words_of(" at  9am,\tok\u00a0? "), ElementsAre("at", "9am", ",", "ok", "?"));
  EXPECT_THAT(words_of("五点ok吗"), ElementsAre("五", "点", "ok", "吗"));
  EXPECT_THAT(words_of("cafe\u0301s👨\u200d👩x"), ElementsAre("cafe\u0301s", "👨\u200d👩", "x"));
  EXPECT_THAT(words_of("내일 नमस्ते"), ElementsAre("내일", "नमस्ते"));
  EXPECT_THAT(words_of(" "), ElementsAre());
}

TEST(Tags, ASlotInsideAWordTakesTheWholeWord) {
  const std::vector<Range> words = split_words(U"on mondays at nine");
  const std::vector<Slot> slots = {{"date", {3, 9}}, {"time", {11, 18}}};
  EXPECT_THAT(tags_of(slots_in_words(slots, words), words.size(), slot_names()),
              ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(slots_in_code_points(slots_in_words(slots, words), words),
              ElementsAre(Slot{"date", {3, 10}}, slots[1]));
}

// Scores every well-formed sequence of five tags over four words.
float best_total(const std::vector<float>& scores, size_t stride) {
  float best = -1;
  for (int code = 0; code < 5 * 5 * 5 * 5; ++code) {
    float total = 0;
    for (int word = 0, rest = code, before = 0; word < 4; ++word, rest /= 5) {
      const int tag = rest % 5;
      const bool orphan = tag > 0 && tag % 2 == 0 && before != tag && before != tag - 1;
      total += orphan ? -100 : scores[(word * stride) + tag];
      before = tag;
    }
    best = std::max(best, total);
  }
  return best;
}

TEST(Tags, DecodingFindsTheBestWellFormedSequence) {
  constexpr size_t kStride = 7;
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<float> scores(4 * kStride);
    for (float& score : scores) score = static_cast<float>(random.uniform());
    const std::vector<int32_t> tags =
        tags_of(best_slots(scores, kStride, slot_names()), 4, slot_names());
    float total = 0;
    for (size_t word = 0; word < tags.size(); ++word)
      total += scores[(word * kStride) + tags[word]];
    EXPECT_FLOAT_EQ(total, best_total(scores, kStride));
  }
}

TEST(Tags, APenaltyJoinsOrDropsDoubtfulSlots) {
  const std::vector<std::string> names = {"city"};
  // O, B and I for three words.
  const std::vector<float> scores = {-9, 0, -9, -9, -0.5F, -1, -1, -0.5F, -9};
  EXPECT_EQ(best_slots(scores, 3, names).size(), 3);
  EXPECT_EQ(best_slots(scores, 3, names, 1), (std::vector<Slot>{{"city", {0, 2}}}));
}

}  // namespace
}  // namespace modex::text_test
