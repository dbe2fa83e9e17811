#include "serve/http.h"

// The library's own backlog of 5 would make a burst of clients wait for seconds.
#define CPPHTTPLIB_LISTEN_BACKLOG 4096
#include <httplib.h>
#include <netdb.h>
#include <sys/resource.h>

#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "serve/connections.h"

namespace modex {
namespace {

/// The connections that may be on their way out, beside those that are served.
constexpr size_t kMostLeaving = 256;

/// The library's pool may queue a connection behind one whose client is slow.
class ThreadForEach final : public httplib::TaskQueue {
 public:
  explicit ThreadForEach(size_t most) : most_(most) {}

  bool enqueue(std::function<void()> task) override {
    std::unique_lock lock(mutex_);
    fewer_.wait(lock, [this] { return running_ < most_; });
    try {
      std::thread([this, task = std::move(task)] {
        task();
        const std::scoped_lock last(mutex_);
        --running_;
        fewer_.notify_all();
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++running_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    fewer_.wait(lock, [this] { return running_ == 0; });
  }

 private:
  size_t most_;
  size_t running_ = 0;
  std::mutex mutex_;
  std::condition_variable fewer_;
};

class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(&connection) {}

  // Reads and writes do their own waiting.
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  ssize_t read(char* bytes, size_t most) override { return connection_->read(bytes, most); }
  ssize_t write(const char* bytes, size_t count) override {
    connection_->write({bytes, count});
    return static_cast<ssize_t>(count);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return connection_->socket(); }
  time_t duration() const override { return 0; }

 private:
  Connection* connection_;
};

/// The request that this thread is serving.
struct Exchange {
  Connection* connection = nullptr;
  bool handled = false;
  bool failed = false;
};
thread_local Exchange this_exchange;

void make_room_for_sockets(size_t sockets) {
  constexpr size_t kOtherFiles = 64;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max<rlim_t>(files.rlim_cur, sockets + kOtherFiles);
  if (::setrlimit(RLIMIT_NOFILE, &files) == 0) return;
  throw InputError(
      "the connections need {} open files, but the limit is {}; lower --max-connections",
      files.rlim_cur, files.rlim_max);
}

void fill(httplib::Response& out, HttpResponse response) {
  out.status = response.status;
  out.set_content(std::move(response.body), response.type);
  if (out.status == httplib::ServiceUnavailable_503) out.set_header("Retry-After", "1");
}

}  // namespace

class HttpServer::Listener final : public httplib::Server {
 public:
  Listener(size_t most, Refuser refuse) : connections(most), refuse_(std::move(refuse)) {
    make_room_for_sockets(most + kMostLeaving);
    new_task_queue = [most] { return new ThreadForEach(most + kMostLeaving); };
    // Not the library's SO_REUSEPORT, with which a second server would take half the requests.
    set_socket_options(
        [](socket_t own) { httplib::set_socket_opt(own, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_keep_alive_timeout(Connection::kIdleTime);
    set_keep_alive_max_count(INT_MAX);
    set_payload_max_length(kLargestBody);
    set_default_headers(
        {{"Cache-Control", "no-store"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "no-referrer"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; connect-src 'self'; "
          "form-action 'none'; frame-ancestors 'none'"}});
    // Before the body is sent or read, so that the refusal comes at once.
    set_expect_100_continue_handler([](const httplib::Request& request, httplib::Response& out) {
      return is_too_large(request) ? out.status = httplib::PayloadTooLarge_413
                                   : httplib::Continue_100;
    });
    set_pre_routing_handler([](const httplib::Request& request, httplib::Response& out) {
      if (!is_too_large(request)) return HandlerResponse::Unhandled;
      out.status = httplib::PayloadTooLarge_413;
      return HandlerResponse::Handled;
    });
    set_error_handler([this](const httplib::Request& /*request*/, httplib::Response& out) {
      this_exchange.failed = true;
      if (this_exchange.handled) return;
      fill(out, refusal(out.status));
    });
  }

  Server::Handler adapted(HttpServer::Handler handler) {
    return [handler = std::move(handler)](const httplib::Request& request, httplib::Response& out) {
      this_exchange.connection->start_work();
      fill(out, handler({.host = request.get_header_value("Host"),
                         .token = request.has_param("token") ? request.get_param_value("token")
                                                             : bearer_of(request),
                         .query = {request.params.begin(), request.params.end()},
                         .body = request.body}));
      this_exchange.handled = true;
    };
  }

  Connections connections;
  std::thread accepting;

 private:
  static bool is_too_large(const httplib::Request& request) {
    return request.get_header_value_u64("Content-Length") > kLargestBody;
  }

  static std::string bearer_of(const httplib::Request& request) {
    constexpr std::string_view kScheme = "Bearer ";
    const std::string header = request.get_header_value("Authorization");
    return header.starts_with(kScheme) ? header.substr(kScheme.size()) : "";
  }

  HttpResponse refusal(int status) const {
    if (this_exchange.connection->evicted())
      return refuse_(httplib::ServiceUnavailable_503, "the server has too many connections");
    if (this_exchange.connection->timed_out()) {
      return refuse_(httplib::RequestTimeout_408,
                     format_text("the request took more than {} s to arrive",
                                 Connection::kTransferTime.count()));
    }
    if (status == httplib::PayloadTooLarge_413)
      return refuse_(status,
                     format_text("the body is larger than the limit of {} bytes", kLargestBody));
    return refuse_(status, status == httplib::NotFound_404
                               ? "there is no such route for this method"
                               : httplib::status_message(status));
  }

  bool process_and_close_socket(socket_t socket) override {
    Connection connection(connections, socket);
    ConnectionStream stream(connection);
    // Every body is JSON, whatever a client calls it, and every response is whole.
    const auto simplify = [](httplib::Request& request) {
      request.headers.erase("Content-Type");
      request.ranges.clear();
      // The library would wait for a body until the client closes.
      if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
        request.set_header("Content-Length", "0");
    };
    for (bool last = false; !last;) {
      this_exchange = {&connection};
      if (!connection.await_request()) break;
      const bool closing = connections.draining();
      last = !process_request(stream, "", 0, "", 0, closing, last, simplify) || last || closing;
      // The library says that it closes after any error, and what follows need not start a request.
      last = !connection.flush() || last || this_exchange.failed;
    }
    if (connection.evicted() && !this_exchange.handled && !this_exchange.failed)
      turn_away(connection);
    return true;
  }

  /// A client whose request is on its way reads this as the response.
  void turn_away(Connection& connection) const {
    const HttpResponse response = refusal(httplib::ServiceUnavailable_503);
    connection.write(
        format_text("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
                    "Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
                    response.type, response.body.size(), response.body));
    connection.flush();
  }

  Refuser refuse_;
};

bool is_loopback(const std::string& host) {
  addrinfo* found = nullptr;
  if (const int problem = ::getaddrinfo(host.c_str(), nullptr, nullptr, &found); problem != 0)
    throw InputError("--host is '{}', which is no address: {}", host, ::gai_strerror(problem));
  bool own = true;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> digits{};
    ::getnameinfo(one->ai_addr, one->ai_addrlen, digits.data(), digits.size(), nullptr, 0,
                  NI_NUMERICHOST);
    const std::string_view address = digits.data();
    own = own && (address.starts_with("127.") || address == "::1");
  }
  ::freeaddrinfo(found);
  return own;
}

HttpServer::HttpServer(size_t most_connections, Refuser refuse)
    : listener_(std::make_unique<Listener>(most_connections, std::move(refuse))) {}

HttpServer::~HttpServer() {
  listener_->connections.drain();
  listener_->stop();
  if (listener_->accepting.joinable()) listener_->accepting.join();
}

void HttpServer::get(const std::string& path, Handler handler) {
  listener_->Get(path, listener_->adapted(std::move(handler)));
}

void HttpServer::post(const std::string& path, Handler handler) {
  listener_->Post(path, listener_->adapted(std::move(handler)));
}

int HttpServer::start(const std::string& host, int port) {
  int bound = port;
  if (port == 0) {
    bound = listener_->bind_to_any_port(host);
  } else if (!listener_->bind_to_port(host, port)) {
    bound = -1;
  }
  if (bound < 0)
    throw InputError("cannot listen on {} port {}: {}", host, port, system_error_text());
  listener_->accepting = std::thread([listener = listener_.get()] {
    if (listener->listen_after_bind() || listener->connections.draining()) return;
    // A server that has gone deaf had better be started again.
    note("modex: error: the server can no longer accept connections");
    std::_Exit(EXIT_FAILURE);
  });
  listener_->wait_until_ready();
  return bound;
}

size_t HttpServer::connections() const { return listener_->connections.size(); }

}  // namespace modex
