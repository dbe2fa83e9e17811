#include "data/download/fetch.h"

#include <map>
#include <utility>

#include "core/format.h"
#include "core/hash.h"
#include "core/io/permissions.h"
#include "core/json.h"
#include "core/log.h"
#include "data/download/download.h"
#include "data/download/unpack.h"
#include "data/nli/source.h"
#include "data/nli/vectors.h"
#include "data/nlu/source.h"

namespace modex {
namespace {

constexpr const char* kSlurpUrl =
    "https://amazon-massive-nlu-dataset.s3.amazonaws.com/amazon-massive-dataset-1.0.tar.gz";
constexpr std::string_view kSlurpMember = "1.0/data/en-US.jsonl";
// The copy that the figures in docs/ were measured on. The publisher gives no checksum.
constexpr std::string_view kMeasuredSha256 =
    "c70f75c6a543a26e249ec383df67733ad9b1066f6c0406c2e04a3f03356e407e";

constexpr const char* kSciUrl = "https://nlp.stanford.edu/projects/sci/sci_dataset.zip";
constexpr const char* kGloveUrl =
    "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.6B.zip";
constexpr std::string_view kGloveMember = "glove.6B.300d.txt";
constexpr int64_t kGloveWidth = 300;

Download download_archive(const std::string& url, StagedFile& packed) {
  Download response = download(url, packed);
  if (!response.succeeded())
    throw InputError("cannot download {}: HTTP status {}; {}", url, response.status,
                     kOfflineAdvice);
  return response;
}

// The first member whose name is, or ends in, `member`.
void extract(const fs::path& archive_file, std::string_view member, StagedFile& out) {
  bool found = false;
  unpack(archive_file, [&](const fs::path& name) {
    const bool matches = name == member || name.filename() == member;
    return matches && !std::exchange(found, true) ? &out : nullptr;
  });
  if (!found) throw InputError("it does not hold {}", member);
}

fs::path fetch_slurp() {
  const fs::path target = cache_folder() / "data/slurp/en-US.jsonl";
  if (fs::exists(target)) return target;

  const std::string url = environment("MODEX_SLURP_URL").value_or(kSlurpUrl);
  note("downloading SLURP, as released in MASSIVE (CC BY 4.0), from " + url);
  StagedFile packed(target);
  const Download response = download_archive(url, packed);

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
  note(format_text("downloaded {} utterances", rows));
  return target;
}

std::map<std::string, StagedFile> extract_sci(const fs::path& archive_file,
                                              const fs::path& folder) {
  std::map<std::string, StagedFile> files;
  const auto name_of = [](Split split, std::string_view variant) {
    return format_text("ci_latest_{}_{}.json", split_name(split), variant);
  };
  unpack(archive_file, [&](const fs::path& member) -> StagedFile* {
    for (const std::string_view variant : kVariantNames) {
      for (const Split split : kSplits) {
        const std::string name = name_of(split, variant);
        if (member.filename() == name && !files.contains(name))
          return &files.try_emplace(name, folder / name).first->second;
      }
    }
    return nullptr;
  });
  for (const Split split : kSplits) {
    if (const std::string name = name_of(split, "joint"); !files.contains(name))
      throw InputError("it does not hold {}", name);
  }
  return files;
}

Json describe_sci_file(const std::string& name, const fs::path& file) {
  try {
    return {{"sha256", sha256_of_file(file)},
            {"rows", read_pair_files({&file, 1}, "").corpus.pool.size()}};
  } catch (const InputError& error) {
    throw InputError("in {}: {}", name, error.what());
  }
}

fs::path fetch_sci() {
  const fs::path folder = cache_folder() / "data/sci";
  // Written last, so the files are all there if it is.
  const fs::path record = folder / "source.json";
  if (fs::exists(record)) return folder;

  const std::string url = environment("MODEX_SCI_URL").value_or(kSciUrl);
  note("downloading the Stanford Corpus of Implicatives from " + url);
  StagedFile packed(record);
  const Download response = download_archive(url, packed);

  std::map<std::string, StagedFile> files;
  Json descriptions;
  try {
    files = extract_sci(packed.path(), folder);
    for (const auto& [name, file] : files)
      descriptions[name] = describe_sci_file(name, file.path());
  } catch (const InputError& error) {
    throw InputError("{} is not the SCI archive: {}", url, error.what());
  }
  for (auto& [name, file] : files) file.commit();
  write_json(record, {{"url", url}, {"archive_sha256", response.sha256}, {"files", descriptions}});
  note(format_text("downloaded {} files of sentence pairs", files.size()));
  return folder;
}

fs::path fetch_glove() {
  const fs::path target = cache_folder() / "data/glove" / kGloveMember;
  if (fs::exists(target)) return target;

  const std::string url = environment("MODEX_GLOVE_URL").value_or(kGloveUrl);
  note("downloading GloVe (Pennington, Socher and Manning) from " + url);
  StagedFile packed(target);
  const Download response = download_archive(url, packed);

  StagedFile vectors(target);
  try {
    extract(packed.path(), kGloveMember, vectors);
    if (const int64_t width = read_vectors(vectors.path(), {}).width; width != kGloveWidth)
      throw InputError("its vectors have {} numbers, not {}", width, kGloveWidth);
  } catch (const InputError& error) {
    throw InputError("{} is not the GloVe archive: {}", url, error.what());
  }
  write_json(target.parent_path() / "source.json", {{"url", url},
                                                    {"archive_sha256", response.sha256},
                                                    {"sha256", sha256_of_file(vectors.path())}});
  vectors.commit();
  return target;
}

}  // namespace

fs::path fetch_data(const std::string& name) {
  const PublicData for_a_shared_cache;
  if (name == "slurp") return fetch_slurp();
  if (name == "sci") return fetch_sci();
  if (name == "glove") return fetch_glove();
  throw InputError("there is no data set '{}' to fetch; the choices are: slurp, sci, glove", name);
}

}  // namespace modex
