#include "data/download/download.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <thread>

#include "core/error.h"
#include "core/hash.h"
#include "core/log.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr long kConnectSeconds = 30;
constexpr long kStalledSeconds = 300;
// As in huggingface_hub.
constexpr int kRetries = 5;
constexpr int64_t kLongestBackoff = 8;
constexpr auto kPassingStatuses = std::to_array<long>({408, 429, 500, 502, 503, 504});
/// In seconds. The hub's rate limits last five minutes.
constexpr int64_t kLongestWait = 600;
constexpr long kPartialContent = 206;

/// What has arrived of a file, over all attempts.
struct Transfer {
  std::string url;
  StagedFile* file = nullptr;  // Null for a HEAD request.
  Sha256 hash;
  int64_t bytes = 0;
  std::string etag;

  std::string name() const { return url.substr(url.rfind('/') + 1); }
};

/// One attempt.
struct Receiver {
  CURL* curl = nullptr;
  Transfer* transfer = nullptr;
  /// The place in the file of the body's first byte, once it has begun, and how many have come.
  std::optional<int64_t> start;
  int64_t received = 0;
  std::map<std::string, std::string> headers;
  std::exception_ptr failure;

  long status() const {
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  /// Of the last response, after any redirects.
  std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                  : "";
  }

  // A server that ignores Range sends the whole again.
  int64_t find_start() const {
    const std::string etag = header("ETag");
    if (transfer->bytes > 0 && etag != transfer->etag)
      throw InputError("{} changed while it was downloaded; try again", transfer->url);
    transfer->etag = etag;
    if (status() != kPartialContent) return 0;
    if (!header("Content-Range").starts_with(format_text("bytes {}-", transfer->bytes)))
      throw InputError("cannot download {}: the server sent the wrong part of it", transfer->url);
    return transfer->bytes;
  }

  void take(std::string_view data) {
    if (status() != 200 && status() != kPartialContent) return;
    if (!start) start = find_start();
    const int64_t known = std::min(transfer->bytes - *start - received, std::ssize(data));
    received += std::ssize(data);
    data.remove_prefix(known);
    transfer->file->write(data);
    transfer->hash.update(data);
    transfer->bytes += std::ssize(data);
    curl_off_t length = -1;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    show_progress(
        format_text("downloading {}: {}{} MB", transfer->name(), transfer->bytes / 1'000'000,
                    length > 0 ? format_text(" of {}", (*start + length) / 1'000'000) : ""));
  }

  /// The seconds that the server asks for. The hub says `RateLimit: "resolvers";r=0;t=55`.
  std::optional<int64_t> asked_wait() const {
    const std::string limit = header("RateLimit");
    if (const size_t at = limit.rfind("t="); status() == 429 && at != std::string::npos)
      return std::clamp<int64_t>(std::strtoll(&limit[at + 2], nullptr, 10), 0, INT32_MAX) + 1;
    if (header("Retry-After").empty()) return std::nullopt;
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    return seconds;
  }
};

size_t on_body(char* data, size_t /*one*/, size_t size, void* context) {
  auto& receiver = *static_cast<Receiver*>(context);
  try {
    receiver.take({data, size});
    return size;
  } catch (...) {  // An exception must not cross libcurl.
    receiver.failure = std::current_exception();
    return 0;
  }
}

size_t on_header(char* data, size_t /*one*/, size_t size, void* context) {
  constexpr std::string_view kPadding = ": \t\r\n\"";
  const std::string_view line(data, size);
  const size_t colon = line.find(':');
  const size_t begin = line.find_first_not_of(kPadding, colon);
  if (begin != std::string_view::npos) {
    const std::string name = ascii_lower(line.substr(0, colon));
    static_cast<Receiver*>(context)->headers.emplace(
        name, line.substr(begin, line.find_last_not_of(kPadding) + 1 - begin));
  }
  return size;
}

// A packaged libcurl trusts only its own bundle, which lacks a site's certificates.
void trust_system_certificates(CURL* curl) {
  if (const auto folder = environment("SSL_CERT_DIR"))
    curl_easy_setopt(curl, CURLOPT_CAPATH, folder->c_str());
  for (const char* variable : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const auto bundle = environment(variable)) {
      curl_easy_setopt(curl, CURLOPT_CAINFO, bundle->c_str());
      return;
    }
  }
  for (const char* bundle :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (fs::exists(bundle)) curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
  }
}

struct Attempt {
  Download response;
  CURLcode code = CURLE_OK;
  std::string problem;
  std::optional<int64_t> asked_wait;

  /// A host that was never reached is not tried again, so that an offline user hears at once.
  bool may_pass(bool first) const {
    if (code == CURLE_OK) return std::ranges::count(kPassingStatuses, response.status) > 0;
    if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
        code == CURLE_OPERATION_TIMEDOUT || code == CURLE_SSL_CONNECT_ERROR)
      return !first || response.status != 0;
    return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
           code == CURLE_GOT_NOTHING || code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM;
  }
};

Attempt attempt_once(Transfer& transfer, const std::string& bearer_token) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (curl == nullptr) throw Error("cannot start libcurl");
  Receiver receiver{.curl = curl, .transfer = &transfer};
  std::array<char, CURL_ERROR_SIZE> problem{};

  curl_easy_setopt(curl, CURLOPT_URL, transfer.url.c_str());
  if (transfer.bytes > 0)
    curl_easy_setopt(curl, CURLOPT_RANGE, format_text("{}-", transfer.bytes).c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, transfer.file == nullptr ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "modex");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &receiver);
  if (!bearer_token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, bearer_token.c_str());
  }
  trust_system_certificates(curl);

  CURLcode code = curl_easy_perform(curl);
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  // A proxy may send less than the rest of the file, and call that a success.
  if (const std::string range = receiver.header("Content-Range");
      code == CURLE_OK && receiver.status() == kPartialContent && !range.ends_with("/*") &&
      !range.ends_with(format_text("/{}", transfer.bytes)))
    code = CURLE_PARTIAL_FILE;
  Attempt result{{receiver.status(), std::move(receiver.headers)},
                 code,
                 problem[0] != '\0' ? problem.data() : curl_easy_strerror(code),
                 receiver.asked_wait()};
  if (code == CURLE_OK) result.problem = format_text("HTTP status {}", result.response.status);
  if (result.response.status == kPartialContent) result.response.status = 200;
  if (code == CURLE_OK && result.response.succeeded() &&
      receiver.start.value_or(0) + receiver.received < transfer.bytes)
    throw InputError("{} changed while it was downloaded; try again", transfer.url);
  return result;
}

Download request(const std::string& url, StagedFile* file, const std::string& bearer_token) {
  if (environment("MODEX_OFFLINE") == "1")
    throw InputError("cannot download {}: MODEX_OFFLINE is set; {}", url, kOfflineAdvice);
  Transfer transfer{url, file};
  int retries = 0;
  for (bool first = true;; first = false, ++retries) {
    const int64_t before = transfer.bytes;
    Attempt last = attempt_once(transfer, bearer_token);
    if (transfer.bytes > before) retries = 0;
    const int64_t wait = last.asked_wait.value_or(std::min(int64_t{1} << retries, kLongestBackoff));
    if (last.may_pass(first) && retries < kRetries && wait <= kLongestWait) {
      note(format_text("warning: {}: {}; trying again in {} s", transfer.name(), last.problem,
                       wait));
      std::this_thread::sleep_for(std::chrono::seconds(wait));
      continue;
    }
    if (last.code != CURLE_OK)
      throw InputError("cannot download {}: {}; {}", url, last.problem, kOfflineAdvice);
    last.response.sha256 = transfer.hash.finish();
    return last.response;
  }
}

}  // namespace

Download download(const std::string& url, StagedFile& file, const std::string& bearer_token) {
  return request(url, &file, bearer_token);
}

Download download_headers(const std::string& url, const std::string& bearer_token) {
  return request(url, nullptr, bearer_token);
}

}  // namespace modex
