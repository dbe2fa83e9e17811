#include "serve/server.h"

#include <malloc.h>

#include "core/log.h"
#include "core/signals.h"
#include "kernels/errors.h"
#include "run/runtime.h"
#include "serve/api.h"

namespace modex {
namespace {

std::shared_ptr<const Release> open_release(const ServeArguments& arguments,
                                            const Release* previous) {
  auto release = Release::open(arguments.model, arguments.device, arguments.routing, previous);
  note(format_text("opened {} as {}: {}", arguments.model, release->id, release->describe()));
  return release;
}

void reload(Api& api, const ServeArguments& arguments) {
  try {
    const std::shared_ptr<const Release> before = api.release();
    api.swap_in(open_release(arguments, before.get()));
    if (api.release()->id == before->id) note("warning: it is the same model as before");
    api.metrics().count_reload(true);
  } catch (const std::exception& error) {
    note(format_text("warning: keeping the model {}: {}", api.release()->id, message_of(error)));
    api.metrics().count_reload(false);
  }
  ::malloc_trim(0);  // The allocator is told to keep what is freed, which suits only activations.
}

}  // namespace

void run_serve(const ServeArguments& arguments) {
  const std::optional<std::string> token = environment("MODEX_TOKEN");
  if (!is_loopback(arguments.host) && !token) {
    throw InputError(
        "--host is {}, which other machines can reach; set MODEX_TOKEN to the token that clients "
        "must give",
        arguments.host);
  }
  queue_signals();
  // Batches side by side waste less than one batch on all cores.
  const int threads = start_local_threads(arguments.threads);
  start_local_threads(1);
  Api api(open_release(arguments, nullptr),
          {.token = token,
           .host = arguments.host,
           .threads = threads,
           .most_connections = static_cast<size_t>(arguments.max_connections),
           .most_waiting = static_cast<size_t>(arguments.max_queue)});
  const int port = api.start(arguments.port);
  const bool bracketed = arguments.host.find(':') != std::string::npos;
  note(format_text("listening on http://{}:{} with {} threads",
                   bracketed ? "[" + arguments.host + "]" : arguments.host, port, threads));
  while (wait_for_signal() == Signalled::kReload) reload(api, arguments);
  note("stopping once the requests under way are answered");
}

}  // namespace modex
