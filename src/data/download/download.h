#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/files.h"

namespace modex {

/// Ends every error that a machine with no network may get.
constexpr std::string_view kOfflineAdvice =
    "for an offline machine, first run `modex prepare CONFIG` on one that is online and shares its "
    "cache";

struct Download {
  long status = 0;
  /// By lower-case name, from every redirect too; the first value wins.
  std::map<std::string, std::string> headers;
  std::string sha256;

  bool succeeded() const { return status == 200; }
};

/// Writes the body at an HTTP or HTTPS address to `file`, showing progress. The token is not passed
/// on to other hosts. A busy server is asked again, and a broken transfer goes on where it stopped,
/// up to five times without progress. A connection that still fails throws an InputError.
Download download(const std::string& url, StagedFile& file, const std::string& bearer_token = "");

/// The same with no body: a HEAD request.
Download download_headers(const std::string& url, const std::string& bearer_token);

}  // namespace modex
