#pragma once

#include <string>

#include "run/commands.h"

namespace modex {

struct ServeArguments {
  std::string model;
  std::string host = "127.0.0.1";
  int port = 5005;
  /// 0 for the cores that the process may use.
  int threads = 0;
  int max_connections = 256;
  int max_queue = 2048;
  DeviceKind device = DeviceKind::kAuto;
  RoutingArguments routing;
};

/// Serves until a stop signal. SIGHUP swaps in the model that is then at the path.
void run_serve(const ServeArguments& arguments);

}  // namespace modex
