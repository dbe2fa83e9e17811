#include "data/download/download.h"

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>

#include "core/error.h"
#include "core/hash.h"
#include "core/log.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr long kConnectSeconds = 30;
constexpr long kStalledSeconds = 300;

struct Receiver {
  CURL* curl = nullptr;
  StagedFile* file = nullptr;
  std::string name;
  Sha256 hash;
  int64_t bytes = 0;
  std::map<std::string, std::string> headers;
  std::exception_ptr failure;

  void report() const {
    curl_off_t total = -1;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    show_progress(format_text("downloading {}: {}{} MB", name, bytes / 1'000'000,
                              total > 0 ? format_text(" of {}", total / 1'000'000) : ""));
  }
};

size_t on_body(char* data, size_t /*one*/, size_t size, void* context) {
  auto& receiver = *static_cast<Receiver*>(context);
  try {
    receiver.file->write({data, size});
    receiver.hash.update({data, size});
    receiver.bytes += static_cast<int64_t>(size);
    receiver.report();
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

Download request(const std::string& url, StagedFile* file, const std::string& bearer_token) {
  if (environment("MODEX_OFFLINE") == "1")
    throw InputError("cannot download {}: MODEX_OFFLINE is set; {}", url, kOfflineAdvice);
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (curl == nullptr) throw Error("cannot start libcurl");
  Receiver receiver{.curl = curl, .file = file, .name = url.substr(url.rfind('/') + 1)};
  std::array<char, CURL_ERROR_SIZE> problem{};

  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_NOBODY, file == nullptr ? 1L : 0L);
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

  const CURLcode code = curl_easy_perform(curl);
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  if (code != CURLE_OK) {
    throw InputError("cannot download {}: {}; {}", url,
                     problem[0] != '\0' ? problem.data() : curl_easy_strerror(code),
                     kOfflineAdvice);
  }
  Download result{.headers = std::move(receiver.headers), .sha256 = receiver.hash.finish()};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &result.status);
  return result;
}

}  // namespace

Download download(const std::string& url, StagedFile& file, const std::string& bearer_token) {
  return request(url, &file, bearer_token);
}

Download download_headers(const std::string& url, const std::string& bearer_token) {
  return request(url, nullptr, bearer_token);
}

}  // namespace modex
