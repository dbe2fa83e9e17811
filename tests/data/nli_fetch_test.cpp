#include <archive.h>
#include <archive_entry.h>

#include <map>

#include "core/hash.h"
#include "data/download/fetch.h"
#include "data/nli/vectors.h"
#include "nli_support.h"
#include "support/http_server.h"

namespace modex::nli_fetch_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Members = std::map<std::string, std::string>;

std::string zip_of(const Members& members) {
  std::string bytes(size_t{1} << 16, '\0');
  size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

class NliFetch : public NliDataTest {
 protected:
  void expect_refusal(const std::string& name, const HttpServer::Response& bad,
                      const std::string& message) {
    response = bad;
    EXPECT_THAT(input_error_of([&] { fetch_data(name); }), HasSubstr(message));
    EXPECT_THAT(files_in(folder / "cache"), ElementsAre()) << "nothing half-written";
  }

  Members sci = {{"sci/ci_latest_train_joint.json", sci_row("a")},
                 {"../ci_latest_dev_joint.json", sci_row("b")},
                 {"ci_latest_test_joint.json", sci_row("c")},
                 {"__MACOSX/._ci_latest_test_joint.json", "junk"},
                 {"sci/README", "terms"}};
  HttpServer::Response response{.body = zip_of(sci)};
  HttpServer server{[this](const std::string&) { return response; }};
  ScopedVariable sci_url{"MODEX_SCI_URL", server.url() + "/sci.zip"};
  ScopedVariable glove_url{"MODEX_GLOVE_URL", server.url() + "/glove.zip"};
  ScopedVariable no_proxy{"no_proxy", "127.0.0.1"};
};

TEST_F(NliFetch, SciIsDownloadedOnceAndImported) {
  store = nli_store_for({.fetch = "sci"});
  EXPECT_THAT(premises(Split::kDev), ElementsAre("b"));
  EXPECT_THAT(files_in(folder / "cache/data"),
              ElementsAre("sci/ci_latest_dev_joint.json", "sci/ci_latest_test_joint.json",
                          "sci/ci_latest_train_joint.json", "sci/source.json"));
  EXPECT_EQ(read_json(fetch_data("sci") / "source.json")["archive_sha256"], sha256(response.body));
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(NliFetch, GloveGivesThe300WideFile) {
  std::string line = "the";
  for (int i = 0; i < 300; ++i) line += " 0.5";
  response.body = zip_of({{"glove.6B.100d.txt", "the 1"}, {"glove.6B.300d.txt", line}});
  EXPECT_EQ(vectors_file("glove"), folder / "cache/data/glove/glove.6B.300d.txt");
  EXPECT_EQ(read_file(fetch_data("glove")), line);
  EXPECT_EQ(read_json(folder / "cache/data/glove/source.json")["sha256"], sha256(line));
  EXPECT_EQ(vectors_file("mine.txt"), "mine.txt");
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(NliFetch, KeepsNothingOfABadDownload) {
  const std::string whole = response.body;
  expect_refusal("sci", {.status = 404}, "HTTP status 404");
  expect_refusal("sci", {.body = "<html>log in</html>"}, "is not the SCI archive");
  expect_refusal("sci", {.body = whole.substr(0, 300)}, "is not the SCI archive");
  expect_refusal("glove", {.body = whole}, "does not hold glove.6B.300d.txt");
  expect_refusal("glove", {.body = zip_of({{"glove.6B.300d.txt", "a 1 2"}})}, "not 300");
  sci["ci_latest_test_joint.json"] = "garbage";
  expect_refusal("sci", {.body = zip_of(sci)}, "in ci_latest_test_joint.json");
  sci.erase("ci_latest_test_joint.json");
  expect_refusal("sci", {.body = zip_of(sci)}, "does not hold ci_latest_test_joint.json");
  expect_refusal("other", {}, "slurp, sci, glove");
  EXPECT_THAT(input_error_of([] { nli_store_for({.fetch = "slurp"}); }),
              HasSubstr("not a corpus of sentence pairs"));
}

}  // namespace
}  // namespace modex::nli_fetch_test
