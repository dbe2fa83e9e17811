#include "data/nlu/annotation.h"
#include "properties/sentences.h"
#include "text/tags.h"
#include "text/words.h"

namespace modex::spans_properties_test {
namespace {

constexpr uint64_t kSeeds = 2000;
constexpr size_t kMostWords = 14;

std::string part_of(const std::u32string& text, int32_t begin, int32_t end) {
  return encode_utf8(text.substr(begin, end - begin));
}

std::string markup_of(const LabelledSentence& sentence) {
  std::string markup;
  int32_t done = 0;
  for (const auto& [name, range] : sentence.slots) {
    markup += part_of(sentence.text, done, range.begin) + "[" + name + " : ";
    markup += part_of(sentence.text, range.begin, range.end) + "]";
    done = range.end;
  }
  return markup + encode_utf8(sentence.text.substr(done));
}

void expect_well_formed(const std::vector<Slot>& slots, size_t words) {
  int32_t done = 0;
  for (const auto& [name, range] : slots) {
    EXPECT_TRUE(done <= range.begin && range.begin < range.end);
    done = range.end;
  }
  EXPECT_LE(done, words);
}

TEST(SpanProperties, ATextSplitsIntoTheWordsThatItWasMadeOf) {
  for_seeds(kSeeds, [](Random random) {
    const LabelledSentence sentence = random_sentence(random, kMostWords);
    const std::string text = encode_utf8(sentence.text);
    ASSERT_TRUE(decode_utf8(text) == sentence.text);
    EXPECT_EQ(split_words(sentence.text), sentence.words) << text;
    for (const Range word : sentence.words)
      EXPECT_EQ(slice(text, word), part_of(sentence.text, word.begin, word.end));
  });
}

TEST(SpanProperties, SpansBecomeTagsAndComeBack) {
  for_seeds(kSeeds, [](Random random) {
    const LabelledSentence sentence = random_sentence(random, kMostWords);
    const std::vector<Slot> in_words = slots_in_words(sentence.slots, sentence.words);
    ASSERT_EQ(in_words, sentence.word_slots);

    // The columns past the tags hold the highest scores, and must be ignored.
    const size_t tags = tag_count(slot_names().size());
    const size_t stride = tags + random.below(3);
    std::vector<float> scores;
    for (const size_t gold : tags_of(in_words, sentence.words.size(), slot_names())) {
      for (size_t tag = 0; tag < stride; ++tag) {
        const double bonus = tag == gold ? 1 : 0;
        scores.push_back(static_cast<float>(tag < tags ? random.uniform() + bonus : 9));
      }
    }
    EXPECT_EQ(slots_in_code_points(best_slots(scores, stride, slot_names()), sentence.words),
              sentence.slots);
  });
}

TEST(SpanProperties, AnySpansGiveWholeWordsThatCoverThem) {
  for_seeds(kSeeds, [](Random random) {
    const LabelledSentence sentence = random_sentence(random, kMostWords);
    const auto length = static_cast<int32_t>(sentence.text.size());
    std::vector<Slot> ragged;
    for (int32_t begin = 0, end = 0; begin < length; begin = end) {
      end = std::min(length, begin + 1 + static_cast<int32_t>(random.below(7)));
      if (random.below(2) == 0) ragged.push_back({"a", {begin, end}});
    }
    const std::vector<Slot> in_words = slots_in_words(ragged, sentence.words);
    expect_well_formed(in_words, sentence.words.size());
    const std::vector<int32_t> tags = tags_of(in_words, sentence.words.size(), slot_names());
    for (size_t word = 0; word < tags.size(); ++word) {
      const bool touched = std::ranges::any_of(ragged, [&](const Slot& slot) {
        return slot.range.begin < sentence.words[word].end &&
               sentence.words[word].begin < slot.range.end;
      });
      EXPECT_EQ(tags[word] != 0, touched) << "word " << word;
    }
    EXPECT_EQ(slots_in_words(slots_in_code_points(in_words, sentence.words), sentence.words),
              in_words);
  });
}

TEST(SpanProperties, AnyScoresGiveTheBestOfAllWellFormedTaggings) {
  const std::vector<std::string> names = {"a", "b"};
  constexpr size_t kTags = tag_count(2);
  for_seeds(300, [&](Random random) {
    const size_t words = random.below(6);
    std::vector<float> scores(words * kTags);
    for (float& score : scores) score = static_cast<float>(random.below(20)) - 10;
    const auto best_from = [&](const auto& self, size_t word, size_t before) -> float {
      if (word == words) return 0;
      float best = -1e9;
      for (size_t tag = 0; tag < kTags; ++tag) {
        const bool continues = tag > 0 && tag % 2 == 0;
        if (!continues || before == tag || before == tag - 1)
          best = std::max(best, scores[(word * kTags) + tag] + self(self, word + 1, tag));
      }
      return best;
    };
    const std::vector<Slot> slots = best_slots(scores, kTags, names);
    expect_well_formed(slots, words);
    const std::vector<int32_t> tags = tags_of(slots, words, names);
    float total = 0;
    for (size_t word = 0; word < words; ++word) total += scores[(word * kTags) + tags[word]];
    EXPECT_EQ(total, best_from(best_from, 0, 0));
  });
}

TEST(SpanProperties, InlineMarkupGivesBackItsTextAndSpans) {
  for_seeds(kSeeds, [](Random random) {
    const LabelledSentence sentence = random_sentence(random, kMostWords);
    const Annotation annotation = parse_annotation(markup_of(sentence));
    EXPECT_EQ(annotation.text, encode_utf8(sentence.text));
    EXPECT_EQ(annotation.slots, sentence.slots) << markup_of(sentence);
  });
}

TEST(SpanProperties, SpansFollowTheirWordsIntoOtherSpacingAndCase) {
  for_seeds(kSeeds, [](Random random) {
    const LabelledSentence sentence = random_sentence(random, kMostWords);
    std::u32string other;
    std::vector<Range> words;
    for (const auto [begin, end] : sentence.words) {
      other.append(random.below(3), U' ');
      const auto start = static_cast<int32_t>(other.size());
      for (int32_t i = begin; i < end; ++i) other += to_lower(sentence.text[i]);
      words.push_back({start, start + end - begin});
    }
    const Annotation annotation{encode_utf8(sentence.text), sentence.slots};
    EXPECT_EQ(align(annotation, encode_utf8(other)),
              slots_in_code_points(sentence.word_slots, words));
    EXPECT_EQ(align(annotation, encode_utf8(other + U"x")), std::nullopt);
  });
}

}  // namespace
}  // namespace modex::spans_properties_test
