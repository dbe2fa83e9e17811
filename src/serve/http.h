#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace modex {

struct HttpRequest {
  /// The Host header.
  std::string host;
  /// From the query's `token`, or else a bearer's.
  std::string token;
  std::multimap<std::string, std::string> query;
  std::string_view body;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
};

/// Whether all the addresses that a name stands for are this machine's own.
bool is_loopback(const std::string& host);

/// HTTP/1.1 with a thread for each connection, and bounds on what clients can take.
class HttpServer {
 public:
  static constexpr size_t kLargestBody = size_t{1} << 20;

  using Handler = std::function<HttpResponse(const HttpRequest&)>;
  /// Words the refusal of a request that reached no handler.
  using Refuser = std::function<HttpResponse(int status, const std::string& message)>;

  HttpServer(size_t most_connections, Refuser refuse);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Stops accepting, and waits for the requests that are under way.
  ~HttpServer();

  void get(const std::string& path, Handler handler);
  void post(const std::string& path, Handler handler);
  /// Starts serving in the background, and returns the port. 0 takes a free one.
  int start(const std::string& host, int port);
  size_t connections() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace modex
