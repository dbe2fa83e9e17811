#include "train/progress.h"

#include "core/json.h"
#include "core/scores.h"

namespace modex {

Json progress_to_json(const Progress& progress) {
  return {{"steps", progress.steps},
          {"epochs", progress.epochs},
          {"best_epoch", progress.best_epoch},
          {"best_dev", progress.best_dev ? scores_to_json(*progress.best_dev) : Json()}};
}

Progress progress_from_json(const Json& json) {
  Progress progress{
      .steps = json.at("steps"), .epochs = json.at("epochs"), .best_epoch = json.at("best_epoch")};
  if (!json.at("best_dev").is_null()) progress.best_dev = scores_from_json(json.at("best_dev"));
  return progress;
}

}  // namespace modex
