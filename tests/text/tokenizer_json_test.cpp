#include "core/json.h"
#include "support/files.h"
#include "support/tokens.h"
#include "text/tokenizers/pretrained.h"

namespace modex::tokenizer_json_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Kind = TokenizerSpec::Kind;

fs::path small_tokenizer_folder(const std::string& name) {
  return reference_folder() / "small/tokenizers" / name;
}

using SmallTokenizer = testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(Designs, SmallTokenizer,
                         testing::Values("wordpiece", "bytes", "spaced_bytes", "composed_bytes",
                                         "pairs", "unigram", "tidy_unigram"));

TEST_P(SmallTokenizer, GivesHuggingFacesIdsAndOffsets) {
  const fs::path folder = small_tokenizer_folder(GetParam());
  expect_tokens_of(*make_tokenizer(read_tokenizer(folder)), folder / "cases.json", 452);
}

TEST_P(SmallTokenizer, ASpecialTokenInTheTextStaysText) {
  const auto tokenizer = make_tokenizer(read_tokenizer(small_tokenizer_folder(GetParam())));
  for (const Token& token : tokenizer->split("a </s> b<s>")) EXPECT_GT(token.id, 2);
}

TEST_P(SmallTokenizer, TakesAVeryLongWord) {
  const auto tokenizer = make_tokenizer(read_tokenizer(small_tokenizer_folder(GetParam())));
  std::string word;
  while (word.size() < 200'000) word += "alarm";
  EXPECT_EQ(tokenizer->split(word).back().range.end, word.size());
}

class TokenizerFiles : public testing::Test {
 protected:
  TokenizerFiles() { folder.write("config.json", "{}"); }

  void write_design(const std::string& design, const std::string& patch = "{}") const {
    Json file = read_json(small_tokenizer_folder(design) / "tokenizer.json");
    file.merge_patch(Json::parse(patch));
    write_json(folder / "tokenizer.json", file);
  }
  Kind kind(const std::string& usual_class = "") const {
    const auto exists = [&](const std::string& file) { return fs::exists(folder / file); };
    return read_pretrained_tokenizer(folder.path(), usual_class, exists).kind;
  }
  std::string error() const {
    return input_error_of([&] { kind(); });
  }

  TemporaryFolder folder;
};

TEST_F(TokenizerFiles, WhatIsNotImplementedIsRefusedByName) {
  const std::map<std::string, std::string> patches = {
      {"'NFKC'", R"({"normalizer": {"type": "NFKC"}})"},
      {"'Split'",
       R"({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Split"}]}})"},
      {"[a-z]",
       R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "[a-z]"}, "content": ""}})"},
      {"'WordLevel'", R"({"model": {"type": "WordLevel"}})"},
      {"byte_fallback", R"({"model": {"byte_fallback": true}})"},
      {"dropout", R"({"model": {"dropout": 0.1}})"},
      {"end_of_word_suffix", R"({"model": {"end_of_word_suffix": "</w>"}})"},
      {"a merge needs 'qqq", R"({"model": {"merges": ["qqq qqq"]}})"},
      {"post_processor", R"({"post_processor": null})"},
      {"lstrip", R"({"added_tokens": [{"id": 5, "content": "x", "lstrip": true}]})"},
      {"-1 is not", R"({"model": {"vocab": {"a": -1}}})"},
      {"charsmap", R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAA"}})"}};
  for (const auto& [name, patch] : patches) {
    write_design("bytes", patch);
    EXPECT_THAT(error(), AllOf(HasSubstr("tokenizer.json"), HasSubstr(name)));
  }
  folder.write("tokenizer.json", "{");
  EXPECT_THAT(error(), HasSubstr("tokenizer.json is not valid JSON"));
}

TEST_F(TokenizerFiles, AnotherClassIsRefusedThoughItHasBertsFiles) {
  folder.write("vocab.txt", "[CLS]\n[SEP]\n[UNK]\n");
  folder.write("config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  EXPECT_THAT(error(), HasSubstr("tokenizer_class is 'BertJapaneseTokenizer'"));
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "BertTokenizerFast"})");
  EXPECT_EQ(kind(), Kind::kWordPiece);
  folder.write("tokenizer_config.json", R"({"tokenizer_class": "HerbertTokenizer"})");
  EXPECT_THAT(error(), HasSubstr("'HerbertTokenizer'"));
}

TEST_F(TokenizerFiles, ABareVocabularyServesOnlyWhereItSaysEverything) {
  folder.write("vocab.txt", "[CLS]\n[SEP]\n[UNK]\n");
  folder.write("added_tokens.json", R"({"[NAME]": 3})");
  EXPECT_THAT(error(), HasSubstr("tokenizer.json, since it adds or renames tokens"));
  write_design("wordpiece");
  EXPECT_EQ(kind(), Kind::kJson);
  fs::remove(folder / "added_tokens.json");
  EXPECT_EQ(kind(), Kind::kWordPiece);
  EXPECT_EQ(kind("MPNetTokenizer"), Kind::kJson);
  for (const char* settings : {R"({"cls_token": {"content": "<s>"}})",
                               R"({"added_tokens_decoder": {"3": {"special": false}}})"}) {
    folder.write("tokenizer_config.json", settings);
    EXPECT_EQ(kind(), Kind::kJson) << settings;
  }
}

TEST_F(TokenizerFiles, FilesThatDisagreeAreRefused) {
  write_design("bytes");
  folder.write("tokenizer_config.json", R"({"add_prefix_space": true})");
  EXPECT_THAT(error(), HasSubstr("add_prefix_space is true in tokenizer_config.json"));
  write_design("spaced_bytes");
  EXPECT_EQ(kind(), Kind::kJson);
}

}  // namespace
}  // namespace modex::tokenizer_json_test
