#include "data/download/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include "data/download/fetch.h"
#include "support/files.h"
#include "support/http_server.h"

namespace modex::unpack_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Member {
  std::string name;
  std::string content;
  std::string symlink;
  std::string hardlink;
};

/// The parameter is "zip" or "tar".
class Unpack : public testing::TestWithParam<std::string> {
 protected:
  fs::path archive_of(const std::vector<Member>& members) const {
    fs::path file = folder / "archive";
    archive* writer = archive_write_new();
    if (GetParam() == "zip") {
      archive_write_set_format_zip(writer);
    } else {
      archive_write_set_format_pax_restricted(writer);
      archive_write_add_filter_gzip(writer);
    }
    archive_write_open_filename(writer, file.c_str());
    for (const Member& member : members) {
      if (GetParam() == "zip" && !member.hardlink.empty()) continue;  // The format has none.
      archive_entry* entry = archive_entry_new();
      archive_entry_set_pathname(entry, member.name.c_str());
      archive_entry_set_filetype(entry, member.symlink.empty() ? AE_IFREG : AE_IFLNK);
      if (!member.symlink.empty()) archive_entry_set_symlink(entry, member.symlink.c_str());
      if (!member.hardlink.empty()) archive_entry_set_hardlink(entry, member.hardlink.c_str());
      archive_entry_set_size(entry, std::ssize(member.content));
      EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK) << member.name;
      archive_write_data(writer, member.content.data(), member.content.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
    return file;
  }

  /// Unpacks the members whose names start with "wanted".
  std::string error_for(const fs::path& file, ArchiveLimits limits) const {
    StagedFile out(folder / "out");
    const auto target_of = [&](const fs::path& name) {
      return name.string().starts_with("wanted") ? &out : nullptr;
    };
    return input_error_of([&] { unpack(file, target_of, limits); });
  }

  TemporaryFolder folder;
  fs::path outside = folder.write("outside/kept", "mine");
};
INSTANTIATE_TEST_SUITE_P(Formats, Unpack, testing::Values("tar", "zip"));

TEST_P(Unpack, OffersOnlyPlainFiles) {
  const fs::path file = archive_of({{.name = "./a/../first", .content = "1"},
                                    {.name = "soft", .symlink = outside},
                                    {.name = "hard", .hardlink = outside},
                                    {.name = "b/last", .content = "2"}});
  std::vector<std::string> offered;
  unpack(file, [&](const fs::path& name) -> StagedFile* {
    offered.push_back(name);
    return nullptr;
  });
  EXPECT_THAT(offered, ElementsAre("first", "b/last"));
}

TEST_P(Unpack, AFetchWritesNothingButItsOwnFiles) {
  const std::string wanted = "1.0/data/en-US.jsonl";
  const std::string row = massive_row("wake me at [time : nine]");
  std::vector<Member> members = {{.name = "../../../outside/kept", .content = "x"},
                                 {.name = folder / "outside/new", .content = "x"},
                                 {.name = "door", .symlink = outside.parent_path()},
                                 {.name = "door/kept", .content = "x"},
                                 {.name = wanted, .symlink = outside},
                                 {.name = wanted, .hardlink = outside}};
  const HttpServer server([&](const std::string&) {
    return HttpServer::Response{.body = read_file(folder / "archive")};
  });
  const ScopedVariable url("MODEX_SLURP_URL", server.url() + "/archive");
  const ScopedVariable no_proxy("no_proxy", "127.0.0.1");
  const ScopedVariable cache("MODEX_CACHE", folder / "cache");

  archive_of(members);
  EXPECT_THAT(input_error_of([] { fetch_data("slurp"); }), HasSubstr("does not hold " + wanted));
  members.push_back({.name = "../" + wanted, .content = "x"});
  members.push_back({.name = wanted, .content = row});
  archive_of(members);
  EXPECT_EQ(read_file(fetch_data("slurp")), row);
  EXPECT_THAT(files_in(folder.path()), ElementsAre("archive", "cache/data/slurp/en-US.jsonl",
                                                   "cache/data/slurp/source.json", "outside/kept"));
  EXPECT_EQ(read_file(outside), "mine");
}

TEST_P(Unpack, StopsAtItsLimitsWhateverIsPassedOver) {
  const fs::path file = archive_of({{.name = "other", .content = std::string(600, 'a')},
                                    {.name = "wanted", .content = std::string(400, 'b')}});
  EXPECT_EQ(error_for(file, {.members = 2, .unpacked_bytes = 1000}), "(no InputError)");
  EXPECT_THAT(error_for(file, {.members = 1}), HasSubstr("limit of 1 members"));
  EXPECT_THAT(error_for(file, {.unpacked_bytes = 999}), HasSubstr("limit of 999 bytes"));
  EXPECT_THAT(error_for(file, {.unpacked_bytes = 599}), HasSubstr("limit of 599 bytes"));
}

TEST_P(Unpack, StopsAtItsLimitWhenNoSizeIsDeclared) {
  const fs::path file = archive_of({{.name = "wanted", .content = std::string(1'000'000, 'a')}});
  // Without its end, a zip is read as a stream, in which sizes follow the data.
  if (GetParam() == "zip") fs::resize_file(file, fs::file_size(file) - 22);
  EXPECT_THAT(error_for(file, {.unpacked_bytes = 100'000}), HasSubstr("limit of 100000 bytes"));
}

}  // namespace
}  // namespace modex::unpack_test
