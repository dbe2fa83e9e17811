#include "serve/api.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "core/hash.h"
#include "core/limits.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "kernels/errors.h"
#include "serve/rasa.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr std::string_view kPage =
#include "page_html.inc"
    ;
constexpr std::string_view kPageScript =
#include "page_js.inc"
    ;

HttpResponse json_response(const Json& json, int status = 200) {
  // A folder's name need not be UTF-8.
  return {status, "application/json", json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

HttpResponse error_response(int status, const std::string& message) {
  return json_response(rasa_error(status, message), status);
}

bool is_same_secret(const std::string& given, const std::string& secret) {
  // Hashes are equally long, so the time tells nothing of the secret.
  const std::string ours = sha256(secret);
  return CRYPTO_memcmp(sha256(given).data(), ours.data(), ours.size()) == 0;
}

/// A web page can reach loopback through a name of its own, which it then has to send as the Host.
bool names_this_machine(std::string_view header, std::string_view own) {
  const std::string host = ascii_lower(header.substr(0, header.find(':')));
  return host.starts_with('[') || host == ascii_lower(own) || host == "localhost" ||
         host.find_first_not_of("0123456789.") == std::string::npos;
}

nlohmann::json body_of(const HttpRequest& request) {
  // A parsed value takes many times its bytes.
  static constexpr int kMostValues = 10'000;
  check_json_shape(request.body, kDeepestRow);
  const auto count = [values = 0](int /*depth*/, nlohmann::json::parse_event_t event,
                                  nlohmann::json& /*parsed*/) mutable {
    using enum nlohmann::json::parse_event_t;
    if ((event == value || event == object_start || event == array_start) && ++values > kMostValues)
      throw LimitError("the body has more JSON values than the limit of {}", kMostValues);
    return true;
  };
  try {
    return nlohmann::json::parse(request.body, count);
  } catch (const Json::exception& error) {
    throw InputError("the body is not JSON in UTF-8: {}", json_problem(error));
  }
}

std::vector<Question> questions_in(const nlohmann::json& list, const Release& release,
                                   size_t most) {
  if (!list.is_array()) throw InputError("the body must be a JSON array");
  if (list.size() > most)
    throw LimitError("the batch has {} items, and the limit is {}", list.size(), most);
  std::vector<Question> questions;
  try {
    for (const nlohmann::json& item : list) questions.push_back(release.read(item));
  } catch (const LimitError& error) {
    throw LimitError("item {}: {}", questions.size(), error.what());
  } catch (const InputError& error) {
    throw InputError("item {}: {}", questions.size(), error.what());
  }
  return questions;
}

HttpResponse response_or_error(const HttpServer::Handler& handler, const HttpRequest& request) {
  try {
    return handler(request);
  } catch (const LimitError& error) {
    return error_response(413, error.what());
  } catch (const InputError& error) {
    return error_response(400, error.what());
  } catch (const QueueFull& error) {
    return error_response(503, error.what());
  } catch (const std::exception& error) {
    note("warning: a request failed: " + message_of(error));
    return error_response(500, "the server failed; its log says why");
  }
}

}  // namespace

Api::Api(std::shared_ptr<const Release> release, ApiOptions options)
    : options_(std::move(options)),
      release_(std::move(release)),
      batcher_(options_.threads, options_.most_waiting,
               [this](size_t size) { metrics_.count_batch(size); }),
      http_(options_.most_connections, [this](int status, const std::string& message) {
        metrics_.count_response("none", status);
        return error_response(status, message);
      }) {
  const auto get = [this](const char* route, Access access,
                          const std::function<HttpResponse()>& respond) {
    http_.get(route, guarded(route, access, [respond](const HttpRequest&) { return respond(); }));
  };
  get("/", Access::kOpen,
      [] { return HttpResponse{200, "text/html; charset=utf-8", std::string(kPage)}; });
  get("/script", Access::kOpen,
      [] { return HttpResponse{200, "text/javascript; charset=utf-8", std::string(kPageScript)}; });
  get("/version", Access::kOpen, [] { return json_response(rasa_version()); });
  get("/status", Access::kByToken, [this] { return status(); });
  get("/metrics", Access::kByToken, [this] {
    return HttpResponse{200, "text/plain; version=0.0.4; charset=utf-8",
                        metrics_.text(*this->release(), http_.connections(), batcher_.waiting())};
  });
  for (const bool batch : {false, true}) {
    const std::string route = batch ? "/model/parse/batch" : "/model/parse";
    http_.post(route, guarded(route, Access::kByToken, [this, batch](const HttpRequest& request) {
                 return parse(request, batch);
               }));
  }
}

std::shared_ptr<const Release> Api::release() const {
  const std::scoped_lock lock(mutex_);
  return release_;
}

void Api::swap_in(std::shared_ptr<const Release> release) {
  const std::scoped_lock lock(mutex_);
  release_.swap(release);
}

HttpServer::Handler Api::guarded(const std::string& route, Access access,
                                 HttpServer::Handler handler) {
  return [this, route, access, handler = std::move(handler)](const HttpRequest& request) {
    const Stopwatch clock;
    const std::optional<HttpResponse> refusal = turn_down(request, access);
    HttpResponse response = refusal ? *refusal : response_or_error(handler, request);
    metrics_.count_response(route, response.status);
    if (response.status == 200) metrics_.time_request(route, clock.seconds());
    return response;
  };
}

std::optional<HttpResponse> Api::turn_down(const HttpRequest& request, Access access) const {
  if (!options_.token && !names_this_machine(request.host, options_.host)) {
    return error_response(
        403,
        "the request is addressed to another host; to serve under other names, set MODEX_TOKEN");
  }
  if (options_.token && access == Access::kByToken &&
      !is_same_secret(request.token, *options_.token))
    return error_response(401, "the token is missing or wrong; give it as ?token=TOKEN");
  return std::nullopt;
}

HttpResponse Api::parse(const HttpRequest& request, bool batch) {
  if (request.query.contains("emulation_mode"))
    throw InputError("modex answers only in Rasa's own layout, and has no emulation_mode");
  const std::shared_ptr<const Release> model = release();
  const size_t most = std::min(kLargestServedBatch, batcher_.most_waiting());
  std::vector<Question> questions = batch ? questions_in(body_of(request), *model, most)
                                          : std::vector{model->read(body_of(request))};
  std::string json;
  for (const Answer& answer : batcher_.answer(*model, std::move(questions))) {
    metrics_.count_answer(answer);
    json += (json.empty() ? "" : ",") + answer.json;
  }
  return {200, "application/json", batch ? "[" + json + "]" : json};
}

HttpResponse Api::status() const {
  const std::shared_ptr<const Release> model = release();
  return json_response({{"model_id", model->id},
                        {"model_file", model->name},
                        {"num_active_training_jobs", 0},
                        {"task", model->task},
                        {"int8", model->int8}});
}

}  // namespace modex
