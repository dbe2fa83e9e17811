#include <array>
#include <deque>
#include <future>

#include "core/hash.h"
#include "core/json.h"
#include "core/stopwatch.h"
#include "data/download/fetch.h"
#include "support/http_server.h"
#include "support/process.h"
#include "train/encoder_source.h"

namespace modex::download_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Response = HttpServer::Response;

constexpr const char* kAtOnce = "Retry-After: 0\r\n";

class Fetch : public ProgramTest {
 protected:
  std::string archive_of(const std::string& content,
                         const std::string& member = "1.0/data/en-US.jsonl") const {
    const TemporaryFolder tree;
    tree.write(member, content);
    tree.write("1.0/LICENSE", "terms");
    return run_program({"tar", "-czf", "-", "-C", tree.path(), "1.0"}).out;
  }

  void expect_refusal(const Response& bad, const std::string& message) {
    response = bad;
    EXPECT_THAT(input_error_of([] { fetch_data("slurp"); }), HasSubstr(message));
    EXPECT_THAT(files_in(folder / "cache"), ElementsAre()) << "nothing half-written";
  }

  std::string corpus = read_file(example_corpus());
  Response response{.body = archive_of(corpus)};
  HttpServer server{[this](const std::string&) { return response; }};
  ScopedVariable url{"MODEX_SLURP_URL", server.url() + "/massive.tar.gz"};
  ScopedVariable no_proxy{"no_proxy", "127.0.0.1"};
};

TEST_F(Fetch, DownloadsOnceAndRecordsWhatArrived) {
  const ScopedVariable terminal("MODEX_TERMINAL", "1");
  const Finished result = run_modex(2, {"data", "fetch", "slurp"});
  const fs::path file = folder / "cache/data/slurp/en-US.jsonl";
  EXPECT_EQ(result.out, file.string() + "\n");
  EXPECT_THAT(result.err, AllOf(HasSubstr("downloading massive.tar.gz: 0 of 0 MB"),
                                HasSubstr("warning: this copy of SLURP differs")));
  EXPECT_TRUE(read_file(fetch_data("slurp")) == corpus);
  EXPECT_EQ(read_json(file.parent_path() / "source.json")["archive_sha256"], sha256(response.body));
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Fetch, TheSlurpConfigsUseItWhenThereIsNoPath) {
  const Finished result = run_modex(2, {"train", source_folder() / "configs/slurp-tiny.yaml",
                                        "--out", run, "train.stop_after_steps=1"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("600 train"));
}

TEST_F(Fetch, OfflineItAsksNoServer) {
  const ScopedVariable offline("MODEX_OFFLINE", "1");
  EXPECT_THAT(input_error_of([] { fetch_data("slurp"); }), HasSubstr("`modex prepare CONFIG`"));
  EXPECT_THAT(server.requests(), ElementsAre());
}

TEST_F(Fetch, KeepsNothingOfABadDownload) {
  const std::string whole = response.body;
  expect_refusal({.status = 503, .headers = kAtOnce}, "HTTP status 503");
  EXPECT_EQ(server.requests().size(), 6);
  expect_refusal({.body = whole.substr(0, 500), .headers = kAtOnce, .missing_bytes = 9},
                 "cannot download");
  expect_refusal({.body = whole.substr(0, whole.size() / 2)}, "is not the MASSIVE archive");
  expect_refusal({.body = "<html>log in</html>"}, "is not the MASSIVE archive");
  expect_refusal({.body = archive_of(corpus, "1.0/other.jsonl")},
                 "does not hold 1.0/data/en-US.jsonl");
  expect_refusal({.body = archive_of("garbage\n")}, "not one JSON object");
}

/// A hub with one model, whose weights come from a second server, as the real hub's do.
class Hub : public ProgramTest {
 protected:
  Response answer(const std::string& path) const {
    const fs::path file = model / fs::path(path).filename();
    if (!path.starts_with("/team/small/resolve/")) return {.status = 404};
    if (!fs::exists(file)) return {.status = 404, .headers = "X-Error-Code: EntryNotFound\r\n"};
    const std::string pinned = "X-Repo-Commit: " + commit + "\r\n";
    if (file.filename() != "model.safetensors") return {.body = read_file(file), .headers = pinned};
    return {.status = 302,
            .headers = format_text("{}X-Linked-ETag: \"{}\"\r\nLocation: {}/blob\r\n", pinned,
                                   sha256_of_file(file), storage.url())};
  }

  fs::path model = reference_folder() / "small/bert";
  std::string commit = std::string(40, 'c');
  std::string weights = read_file(model / "model.safetensors");
  /// The storage's next answers, before it serves the whole file.
  std::deque<Response> troubles;
  HttpServer storage{[this](const std::string&) {
    if (troubles.empty()) return Response{.body = weights};
    Response next = std::move(troubles.front());
    troubles.pop_front();
    return next;
  }};
  HttpServer hub{[this](const std::string& path) { return answer(path); }};
  ScopedVariable endpoint{"HF_ENDPOINT", hub.url()};
  ScopedVariable token{"HF_TOKEN", "test-token"};
  ScopedVariable online{"HF_HUB_OFFLINE", "0"};
  ScopedVariable no_proxy{"no_proxy", "127.0.0.1"};
};

TEST_F(Hub, DownloadsIntoTheSharedCacheAndThenWorksOffline) {
  const fs::path snapshot = folder / "hub/models--team--small/snapshots" / commit;
  EXPECT_EQ(find_pretrained("team/small").folder, snapshot);
  EXPECT_THAT(files_in(snapshot), ElementsAre("config.json", "model.safetensors", "vocab.txt"));
  EXPECT_THAT(hub.requests(), testing::Each(HasSubstr("Bearer test-token")));
  EXPECT_THAT(storage.requests(), ElementsAre(testing::Not(HasSubstr("test-token"))));

  const size_t requests = hub.requests().size();
  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(find_pretrained("team/small").folder, snapshot);
  EXPECT_THAT(input_error_of([] { find_pretrained("team/other"); }), HasSubstr("HF_HUB_OFFLINE"));
  EXPECT_EQ(hub.requests().size(), requests);
}

TEST_F(Hub, TasksThatRaceToPrepareFetchOnceAndTrainingThenNeedsNoNetwork) {
  const Arguments offline_run = training({"model.encoder=team/small", "train.stop_after_steps=1"});
  {
    const ScopedVariable offline("HF_HUB_OFFLINE", "1");
    EXPECT_THAT(run_modex(1, offline_run).err, HasSubstr("`modex prepare CONFIG`"));
  }
  std::array<std::future<Finished>, 3> tasks;
  for (std::future<Finished>& task : tasks) {
    task = std::async(std::launch::async, [] {
      return run_program({build_folder() / "modex", "prepare",
                          source_folder() / "configs/quickstart.yaml", "model.encoder=team/small"});
    });
  }
  for (std::future<Finished>& task : tasks) {
    const Finished result = task.get();
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr(commit));
  }
  EXPECT_EQ(storage.requests().size(), 1);
  EXPECT_THAT(files_in(folder / "cache/stores"), testing::SizeIs(1));

  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  succeed(2, offline_run);
}

TEST_F(Hub, KeepsNothingOfDamagedWeights) {
  weights.back() ^= 1;
  EXPECT_THAT(input_error_of([] { find_pretrained("team/small"); }), HasSubstr("arrived damaged"));
  EXPECT_THAT(files_in(folder / "hub/models--team--small/snapshots" / commit),
              ElementsAre("config.json", "vocab.txt"));
}

TEST_F(Hub, ADownloadSurvivesABusyServerAndGoesOnWhereItWasCut) {
  const size_t size = weights.size();
  const auto part = [&](size_t begin, size_t end) {
    return Response{
        206, weights.substr(begin, end - begin),
        format_text("Content-Range: bytes {}-{}/{}\r\n{}", begin, size - 1, size, kAtOnce),
        size - end};
  };
  troubles = {{429, "slow down", "RateLimit: \"resolvers\";r=0;t=1\r\n"},
              {200, weights.substr(0, 1000), kAtOnce, size - 1000},
              {503, "come back", kAtOnce}};
  // More failures than are allowed in a row, but each gains something.
  for (size_t begin = 1000; begin < 8000; begin += 1000)
    troubles.push_back(part(begin, begin + 1000));
  troubles.push_back(part(8000, size));
  const Stopwatch watch;
  EXPECT_TRUE(read_file(find_pretrained("team/small").folder + "/model.safetensors") == weights);
  EXPECT_GE(watch.seconds(), 2) << "until the rate limit is reset";
  const std::vector<std::string> requests = storage.requests();
  ASSERT_EQ(requests.size(), 11);
  EXPECT_THAT(requests[2], HasSubstr("Range: bytes=1000-"));
  EXPECT_THAT(requests[3], HasSubstr("Range: bytes=1000-"));
  EXPECT_THAT(requests[10], HasSubstr("Range: bytes=8000-"));
}

TEST_F(Hub, AServerThatIgnoresTheRangeStillGivesTheFile) {
  troubles = {{.body = weights.substr(0, 20'000), .missing_bytes = 9}};
  EXPECT_TRUE(read_file(find_pretrained("team/small").folder + "/model.safetensors") == weights);
}

TEST_F(Hub, PartsThatDoNotFitAreNotJoined) {
  const Response cut{200, weights.substr(0, 1000), std::string(kAtOnce) + "ETag: \"old\"\r\n", 9};
  troubles = {cut};
  EXPECT_THAT(input_error_of([] { find_pretrained("team/small"); }), HasSubstr("changed while"));
  troubles = {cut, {206, "rest", "ETag: \"old\"\r\nContent-Range: bytes 5-8/9\r\n"}};
  EXPECT_THAT(input_error_of([] { find_pretrained("team/small"); }), HasSubstr("wrong part"));
}

TEST_F(Hub, DownloadsShardsAndATokenizerJson) {
  model = reference_folder() / "small/sharded";
  std::vector<std::string> files = files_in(model);
  std::erase_if(files, [](const std::string& file) {
    return file == "ids.json" || file == "states.safetensors";
  });
  EXPECT_EQ(files_in(find_pretrained("team/small").folder), files);
}

TEST_F(Hub, ReadsTheOlderVariablesOfItsClients) {
  const ScopedVariable no_token("HF_TOKEN", "");
  const ScopedVariable no_older_token("HUGGING_FACE_HUB_TOKEN", "");
  const ScopedVariable token_file("HF_TOKEN_PATH", folder.write("token", "from-file\n"));
  const ScopedVariable no_cache("HF_HUB_CACHE", "");
  const ScopedVariable cache("HUGGINGFACE_HUB_CACHE", folder / "older");
  EXPECT_THAT(find_pretrained("team/small").folder, HasSubstr("/older/models--team--small"));
  EXPECT_THAT(hub.requests(), testing::Each(HasSubstr("Bearer from-file")));
  const ScopedVariable unset("HF_HUB_OFFLINE", "");
  const ScopedVariable offline("TRANSFORMERS_OFFLINE", "1");
  EXPECT_THAT(input_error_of([] { find_pretrained("team/other"); }), HasSubstr("OFFLINE is set"));
}

TEST_F(Hub, ARevisionCanBeNamed) {
  EXPECT_EQ(find_pretrained("team/small@v1.0").revision, commit);
  EXPECT_THAT(hub.requests()[0], HasSubstr("/team/small/resolve/v1.0/config.json"));
  const std::string older(40, 'a');
  EXPECT_EQ(find_pretrained("team/small@" + older).revision, older);
  EXPECT_THAT(hub.requests().back(), HasSubstr("/resolve/" + older + "/model.safetensors"));
  EXPECT_THAT(input_error_of([] { find_pretrained("team/small@../x"); }), HasSubstr("hub name"));
}

TEST_F(Hub, AnUpdateTakesTheRevisionThatItsModelRecords) {
  succeed(1, training({"model.encoder=team/small", "train.epochs=1"}));
  EXPECT_EQ(read_json(run / "model/manifest.json")["model"]["encoder_revision"], commit);
  fs::remove_all(folder / "hub");
  const std::string first = std::exchange(commit, std::string(40, 'd'));
  const fs::path rows = folder.write("new.jsonl", massive_row("feed the cat", "pets", "feed") +
                                                      massive_row("walk the dog", "pets", "walk"));
  succeed(1, {"update", run / "model", "--data", rows, "--out", folder / "updated"});
  EXPECT_THAT(hub.requests().back(), HasSubstr("/resolve/" + first + "/model.safetensors"));
  EXPECT_EQ(read_json(folder / "updated/model/manifest.json")["model"]["encoder_revision"], first);
}

TEST_F(Hub, BadNamesAreExplained) {
  EXPECT_THAT(input_error_of([] { find_pretrained("team/absent"); }), HasSubstr("no such model"));
  EXPECT_THAT(input_error_of([] { find_pretrained("../no/such/folder"); }),
              HasSubstr("not a folder, a hub name"));
  EXPECT_THAT(files_in(folder / "hub"), ElementsAre());
}

TEST_F(Hub, AnEncoderTrainsByNameWithFrozenEmbeddings) {
  const Finished result = run_modex(2, training({"model.encoder=team/small", "train.epochs=1"}));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(read_json(run / "model/manifest.json")["model"]["frozen_embeddings"], true);
  fs::remove_all(folder / "hub");
  EXPECT_THAT(run_modex(1, {"predict", run / "model"}, "hello\n").out,
              HasSubstr(R"({"text":"hello")"));
}

}  // namespace
}  // namespace modex::download_test
