#include "serve/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace modex {

struct ServerMetrics::Families {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Histograms = prometheus::Family<prometheus::Histogram>;

  Counters* counters(const char* name, const char* help) {
    return &prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  Histograms* histograms(const char* name, const char* help) {
    return &prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  Counters* responses = counters("modex_requests_total", "Responses, by route and status");
  Counters* answers =
      counters("modex_answers_total", "Answers, by a text's domain or a pair's label");
  Counters* reloads = counters("modex_reloads_total", "Times that the model was opened again");
  Histograms* seconds = histograms("modex_request_seconds", "From a whole request to its answer");
  Histograms* batches = histograms("modex_batch_size", "Texts that the model answered together");
};

ServerMetrics::ServerMetrics() : families_(std::make_unique<Families>()) {
  // So that an alert sees the first failure as a rise.
  for (const char* result : {"swapped", "refused"}) families_->reloads->Add({{"result", result}});
}

ServerMetrics::~ServerMetrics() = default;

void ServerMetrics::count_response(const std::string& route, int status) {
  families_->responses->Add({{"route", route}, {"status", std::to_string(status)}}).Increment();
}

void ServerMetrics::time_request(const std::string& route, double seconds) {
  static const std::vector kBounds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                      0.1,   0.25,   0.5,   1.0,  2.5,   10.0};
  families_->seconds->Add({{"route", route}}, kBounds).Observe(seconds);
}

void ServerMetrics::count_batch(size_t size) {
  static const std::vector<double> kBounds = {1, 2, 4, 8, 16, 32};
  families_->batches->Add({}, kBounds).Observe(static_cast<double>(size));
}

void ServerMetrics::count_answer(const Answer& answer) {
  families_->answers
      ->Add({{"label", answer.label}, {"rejected", answer.rejected ? "true" : "false"}})
      .Increment();
}

void ServerMetrics::count_reload(bool swapped) {
  families_->reloads->Add({{"result", swapped ? "swapped" : "refused"}}).Increment();
}

std::string ServerMetrics::text(const Release& release, size_t connections, size_t waiting) const {
  prometheus::Registry now;
  const auto gauge = [&](const char* name, const char* help, size_t value,
                         const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge().Name(name).Help(help).Register(now).Add(labels).Set(
        static_cast<double>(value));
  };
  gauge("modex_model_info", "The model that answers", 1, {{"model_id", release.id}});
  gauge("modex_connections", "Open connections", connections);
  gauge("modex_queue_length", "Texts that wait for a thread", waiting);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(now.Collect());
}

}  // namespace modex
