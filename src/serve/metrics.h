#pragma once

#include <memory>
#include <string>

#include "serve/release.h"

namespace modex {

/// What the server counts for Prometheus. No label comes from a client. Any thread may call it.
class ServerMetrics {
 public:
  ServerMetrics();
  ServerMetrics(const ServerMetrics&) = delete;
  ServerMetrics& operator=(const ServerMetrics&) = delete;
  ~ServerMetrics();

  void count_response(const std::string& route, int status);
  void time_request(const std::string& route, double seconds);
  void count_batch(size_t size);
  void count_answer(const Answer& answer);
  void count_reload(bool swapped);

  /// In the text format, with the present state.
  std::string text(const Release& release, size_t connections, size_t waiting) const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace modex
