#include "text/line_reader.h"

#include <sstream>

#include "config/load.h"
#include "core/limits.h"
#include "support/files.h"

namespace modex::line_reader_test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// Gives a byte at a time, as a slow pipe does.
class Trickle : public std::streambuf {
 public:
  explicit Trickle(std::string bytes) : bytes_(std::move(bytes)) {}
  size_t given() const { return given_; }

 private:
  int_type underflow() override {
    if (given_ == bytes_.size()) return traits_type::eof();
    char* next = &bytes_[given_++];
    setg(next, next, next + 1);
    return traits_type::to_int_type(*next);
  }

  std::string bytes_;
  size_t given_ = 0;
};

/// Each line's text, or its problem.
std::vector<std::string> lines_in(std::istream& input, const std::string& encoding) {
  LineReader reader(input, encoding);
  std::vector<std::string> lines;
  for (TextLine line; reader.next(line);) {
    lines.push_back(line.fault == TextLine::Fault::kNone ? line.text : reader.problem_of(line));
    EXPECT_EQ(line.number, lines.size());
  }
  return lines;
}

std::vector<std::string> lines_of(const std::string& bytes, const std::string& encoding = "") {
  std::istringstream whole(bytes);
  Trickle trickle(bytes);
  std::istream slow(&trickle);
  std::vector<std::string> lines = lines_in(whole, encoding);
  EXPECT_EQ(lines_in(slow, encoding), lines);
  return lines;
}

TEST(Lines, AMarkOrElseTheFlagNamesTheEncoding) {
  EXPECT_THAT(lines_of("\xBF\xF3\xB3w\r\nx", "windows-1250"), ElementsAre("żółw", "x"));
  EXPECT_THAT(lines_of("\xD6\xD0\xCE\xC4\n", "gbk"), ElementsAre("中文"));
  EXPECT_THAT(lines_of("\xE9\0\n\0"s, "utf-16le"), ElementsAre("é"));
  EXPECT_THAT(lines_of("a", "windows-1258"), ElementsAre("a"));
  for (const std::string& marked :
       {"\xEF\xBB\xBF\xC3\xA9"s, "\xFF\xFE\xE9\0"s, "\xFE\xFF\0\xE9"s, "\xFF\xFE\0\0\xE9\0\0\0"s}) {
    EXPECT_THAT(lines_of(marked, "koi8-r"), ElementsAre("é"));
  }
  EXPECT_THAT(input_error_of([] { lines_of("", "klingon"); }), HasSubstr("'klingon'"));
}

TEST(Lines, NothingIsGuessedAndABadLineSparesTheNext) {
  EXPECT_THAT(lines_of("caf\xE9\né\na\0b\0"s), ElementsAre(HasSubstr("--encoding windows-1252"),
                                                           "é", HasSubstr("--encoding utf-16le")));
  EXPECT_THAT(lines_of("\x81\n\xE9", "windows-1252"),
              ElementsAre(HasSubstr("not windows-1252"), "é"));
  EXPECT_THAT(lines_of("\xFF\xFE\0\xD8\n\0x\0\n\0y"s),
              ElementsAre(HasSubstr("not UTF-16LE"), "x", HasSubstr("not UTF-16LE")));
  std::istringstream input(std::string(3 * kLongestLine, 'a') + "\r\nb");
  EXPECT_THAT(lines_in(input, ""), ElementsAre(HasSubstr("longer than the limit"), "b"));
}

TEST(Lines, NoMoreIsReadThanTheLineOrTheLimit) {
  Trickle trickle("a\n" + std::string(2 * kLongestLine, 'b'));
  std::istream input(&trickle);
  LineReader reader(input);
  TextLine line;
  ASSERT_TRUE(reader.next(line));
  EXPECT_EQ(trickle.given(), 2);
  EXPECT_FALSE(reader.has_waiting());
  ASSERT_TRUE(reader.next(line));
  EXPECT_EQ(line.text.size(), kLongestLine + 1);
}

TEST(Lines, AConfigIsReadAlike) {
  const TemporaryFolder folder;
  EXPECT_EQ(load_config(folder.write("a.yaml", "seed: 7\rtask: nlu\r"), {}).seed, 7);
  const fs::path latin = folder.write("b.yaml", "seed: 7\ndata: {path: caf\xE9}\n");
  EXPECT_THAT(input_error_of([&] { load_config(latin, {}); }),
              HasSubstr("b.yaml:2: the line is not UTF-8"));
}

}  // namespace
}  // namespace modex::line_reader_test
