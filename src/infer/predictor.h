#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "infer/prediction.h"

namespace modex {

struct PredictorOptions {
  /// "cpu", "cuda" or "cuda:N".
  std::string device = "cpu";
  /// How many of the likeliest domains and intents each prediction lists.
  int top_k = 0;
  /// Replaces the confidence below which the model rejects a text. 0 rejects nothing.
  std::optional<double> threshold = std::nullopt;
};

/// A saved model of intents and slots, for use in another program. It reads a domain's experts when
/// a text first goes there. Threads may share one, and predict side by side.
class Predictor {
 public:
  /// Throws an InputError if the folder is not a whole model.
  explicit Predictor(const std::filesystem::path& folder, const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  /// Texts are UTF-8; any other is an InputError.
  Prediction predict(const std::string& text) const;
  std::vector<Prediction> predict(std::span<const std::string> texts) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace modex
