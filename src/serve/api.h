#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "serve/batcher.h"
#include "serve/http.h"
#include "serve/metrics.h"
#include "serve/release.h"

namespace modex {

struct ApiOptions {
  /// Without one, only requests that are addressed to this machine are answered.
  std::optional<std::string> token;
  /// The name that the server listens on.
  std::string host;
  int threads = 1;
  size_t most_connections = 1;
  size_t most_waiting = 1;
};

/// The server's routes. Destroying it finishes the requests that are under way.
class Api {
 public:
  Api(std::shared_ptr<const Release> release, ApiOptions options);

  /// Returns the port.
  int start(int port) { return http_.start(options_.host, port); }

  std::shared_ptr<const Release> release() const;
  /// A request that has begun keeps the release that it began with.
  void swap_in(std::shared_ptr<const Release> release);
  ServerMetrics& metrics() { return metrics_; }

 private:
  enum class Access : uint8_t { kOpen, kByToken };

  HttpServer::Handler guarded(const std::string& route, Access access, HttpServer::Handler handler);
  std::optional<HttpResponse> turn_down(const HttpRequest& request, Access access) const;
  HttpResponse parse(const HttpRequest& request, bool batch);
  HttpResponse status() const;

  ApiOptions options_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Release> release_;
  ServerMetrics metrics_;
  Batcher batcher_;
  /// Last, since its threads use the others.
  HttpServer http_;
};

}  // namespace modex
