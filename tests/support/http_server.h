#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace modex {

/// A small HTTP server on a free loopback port.
class HttpServer {
 public:
  struct Response {
    int status = 200;
    std::string body;
    /// Whole lines, each ending in CRLF.
    std::string headers;
    /// Promises this many more bytes than it sends.
    size_t missing_bytes = 0;
  };
  using Handler = std::function<Response(const std::string& path)>;

  explicit HttpServer(Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  /// The head of each request so far.
  std::vector<std::string> requests() const;

 private:
  void answer(int connection);

  Handler handler_;
  int socket_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

}  // namespace modex
