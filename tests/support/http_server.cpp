#include "support/http_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sstream>

#include "core/error.h"

namespace modex {

HttpServer::HttpServer(Handler handler)
    : handler_(std::move(handler)), socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (socket_ < 0 || ::bind(socket_, generic, size) != 0 || ::listen(socket_, 8) != 0 ||
      ::getsockname(socket_, generic, &size) != 0) {
    throw Error("cannot listen on loopback: {}", system_error_text());
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = ::accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         ::close(connection))
      answer(connection);
  });
}

HttpServer::~HttpServer() {
  ::shutdown(socket_, SHUT_RDWR);
  thread_.join();
  ::close(socket_);
}

std::vector<std::string> HttpServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void HttpServer::answer(int connection) {
  std::string head;
  for (char c = 0; !head.ends_with("\r\n\r\n") && ::read(connection, &c, 1) == 1;) head += c;
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(head);
  }
  std::string method;
  std::string path;
  std::istringstream(head) >> method >> path;
  const Response response = handler_(path);
  const std::string reply =
      format_text("HTTP/1.1 {} Status\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                  response.status, response.body.size() + response.missing_bytes, response.headers,
                  method == "HEAD" ? "" : response.body);
  ::send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace modex
