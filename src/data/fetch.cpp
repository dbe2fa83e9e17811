#include "data/fetch.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "core/hash.h"
#include "core/json.h"
#include "core/log.h"
#include "data/download.h"
#include "data/source.h"

namespace modex {
namespace {

constexpr const char* kSlurpUrl =
    "https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.0.tar.gz";
constexpr std::string_view kSlurpMember = "1.0/data/en-US.jsonl";
// The copy that the figures in docs/ were measured on. The publisher gives no checksum.
constexpr std::string_view kMeasuredSha256 =
    "c70f75c6a543a26e249ec383df67733ad9b1066f6c0406c2e04a3f03356e407e";

// Names in the archive are only compared, never used as paths.
void extract(const fs::path& archive_file, std::string_view member, StagedFile& out) {
  const std::unique_ptr<archive, int (*)(archive*)> handle(archive_read_new(), archive_read_free);
  archive* reader = handle.get();
  const auto checked = [&](la_ssize_t code) {
    const char* problem = archive_error_string(reader);
    if (code < 0) throw InputError("{}", problem != nullptr ? problem : "the archive is damaged");
    return code;
  };
  std::string buffer(size_t{1} << 16, '\0');
  archive_read_support_filter_gzip(reader);
  archive_read_support_format_tar(reader);
  checked(archive_read_open_filename(reader, archive_file.c_str(), buffer.size()));
  for (archive_entry* entry = nullptr;
       checked(archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    const char* name = archive_entry_pathname(entry);
    if (name == nullptr || fs::path(name).lexically_normal() != member) continue;
    while (const size_t size = checked(archive_read_data(reader, buffer.data(), buffer.size()))) {
      out.write({buffer.data(), size});
    }
    return;
  }
  throw InputError("it does not hold {}", member);
}

}  // namespace

fs::path fetch_data(const std::string& name) {
  if (name != "slurp")
    throw InputError("there is no data set '{}' to fetch; the choice is: slurp", name);
  const fs::path target = cache_folder() / "data/slurp/en-US.jsonl";
  if (fs::exists(target)) return target;

  const std::string url = environment("MODEX_SLURP_URL").value_or(kSlurpUrl);
  note("downloading SLURP, as released in MASSIVE (CC BY 4.0), from " + url);
  StagedFile packed(target);
  const Download response = download(url, packed);
  if (!response.succeeded())
    throw InputError("cannot download {}: HTTP status {}; {}", url, response.status,
                     kOfflineAdvice);

  StagedFile corpus(target);
  int64_t rows = 0;
  try {
    extract(packed.path(), kSlurpMember, corpus);
    read_source_file(corpus.path(), [&](Split, const Utterance&) { ++rows; });
  } catch (const InputError& error) {
    throw InputError("{} is not the MASSIVE archive: {}", url, error.what());
  }
  const std::string hash = sha256_of_file(corpus.path());
  if (hash != kMeasuredSha256)
    note("warning: this copy of SLURP differs from the one behind modex's published figures");
  write_json(target.parent_path() / "source.json",
             {{"url", url}, {"archive_sha256", response.sha256}, {"sha256", hash}, {"rows", rows}});
  corpus.commit();
  note(std::format("downloaded {} utterances", rows));
  return target;
}

}  // namespace modex
