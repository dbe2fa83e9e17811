#include "data/nli/vectors.h"

#include "support/files.h"

namespace modex::vectors_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Vectors : public testing::Test {
 protected:
  WordVectors read(const std::string& text) const {
    return read_vectors(folder.write("v.txt", text), std::vector<std::string>{"b", "absent", "."});
  }
  std::string error_of(const std::string& text) const {
    return input_error_of([&] { read(text); });
  }

  TemporaryFolder folder;
};

TEST_F(Vectors, OnlyTheWantedWordsAreKept) {
  for (const char* text : {". 1 2\nc 0 0\nb -0.5 3e1\nb 9 9",
                           "\xEF\xBB\xBF. 1 2 \r\n\r\nb\t-.5\t+30\r\n", "2 2\n. 1 2\nb -0.5 30\n",
                           "c 0 0\n. . . 7 7\nb name@example.com 7 7\n. 1 2\nb -0.5 30\n"}) {
    const WordVectors vectors = read(text);
    EXPECT_EQ(vectors.width, 2) << text;
    EXPECT_THAT(vectors.values, ElementsAre(-0.5, 30, 0, 0, 1, 2)) << text;
    EXPECT_THAT(vectors.found, ElementsAre(1, 0, 1)) << text;
  }
}

TEST_F(Vectors, BadLinesAreNamed) {
  EXPECT_THAT(error_of("a 1 2\nc 1\nd 1 2 3\nb 1 0,5\n. nan 1\n"),
              AllOf(HasSubstr("v.txt:2: the vector has 1 numbers, but line 1 sets the width to 2"),
                    HasSubstr("v.txt:3: the vector has 3 numbers"),
                    HasSubstr("v.txt:4: '0,5' is not a number"),
                    HasSubstr("v.txt:5: 'nan' is not a number")));
  EXPECT_THAT(error_of("some other text\n"), HasSubstr("v.txt:1: 'other' is not a number"));
  EXPECT_THAT(error_of("a,1,2\n"), HasSubstr("v.txt:1: the line must be a word and numbers"));
  EXPECT_THAT(error_of("a 1\rcaf\xE9 2\r"), HasSubstr("v.txt:2: the line is not UTF-8"));
  EXPECT_THAT(error_of("400000 300\n"), HasSubstr("has no vectors"));
  EXPECT_THAT(error_of(""), HasSubstr("has no vectors"));
}

TEST_F(Vectors, RealGloVeIsRead) {
  const fs::path file = real_data_folder() / "glove/glove.6B.50d.subset.txt";
  if (lacks_real_data(file)) GTEST_SKIP() << "there is no " << file;
  const WordVectors vectors = read_vectors(file, std::vector<std::string>{"the", "n't", "The"});
  EXPECT_EQ(vectors.width, 50);
  EXPECT_THAT(vectors.found, ElementsAre(1, 1, 0));
}

}  // namespace
}  // namespace modex::vectors_test
