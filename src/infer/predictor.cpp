#include "infer/predictor.h"

#include <ATen/Context.h>

#include "core/format.h"
#include "infer/nlu/served_model.h"
#include "text/unicode.h"

namespace modex {
namespace {

at::Device device_named(const std::string& name) {
  if (name == "cpu") return at::kCPU;
  const auto count = static_cast<int>(at::hasCUDA() ? at::getNumGPUs() : 0);
  for (int index = 0; index < count; ++index) {
    if (name == "cuda" || name == format_text("cuda:{}", index))
      return {at::kCUDA, static_cast<c10::DeviceIndex>(index)};
  }
  throw InputError("the device is '{}', but must be cpu, or cuda or cuda:N for one of the {} GPUs",
                   name, count);
}

}  // namespace

struct Predictor::State {
  State(const std::filesystem::path& folder, const PredictorOptions& options)
      : routing{.top_k = options.top_k, .threshold = options.threshold},
        model(folder, device_named(options.device)) {}

  DomainRouting routing;
  ServedModel model;
};

Predictor::Predictor(const std::filesystem::path& folder, const PredictorOptions& options)
    : state_(std::make_unique<State>(folder, options)) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Prediction Predictor::predict(const std::string& text) const {
  return predict(std::span(&text, 1)).front();
}

std::vector<Prediction> Predictor::predict(std::span<const std::string> texts) const {
  for (size_t index = 0; index < texts.size(); ++index) {
    if (!is_valid_utf8(texts[index])) throw InputError("text {} is not UTF-8", index);
  }
  return state_->model.predict(texts, state_->routing);
}

}  // namespace modex
