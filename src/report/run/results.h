#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/run.h"
#include "core/scores.h"
#include "report/missing.h"
#include "report/nli/run_results.h"

namespace modex::reporting {

/// What kind of model a run trained. The names are empty in older runs.
struct Design {
  std::string architecture;
  std::string router;
  std::string encoder;
  bool out_of_domain_label = false;
};

/// A run's summary.json.
struct RunSummary {
  struct Cost {
    double training_flops = kMissing;
    double router_flops = kMissing;
    double inference_parameters = kMissing;
    double shared_share = kMissing;
  };

  struct UpdatedDomain {
    std::string name;
    std::string reason;
  };

  struct Update {
    std::string base;
    std::vector<UpdatedDomain> domains;
  };

  struct AddedIntent {
    std::string domain;
    std::string intent;
    int64_t timestep = 0;
  };

  struct Schedule {
    int64_t timestep = 0;
    int64_t trial = 0;
    /// Of all timesteps, also later ones.
    std::vector<AddedIntent> added_intents;
  };

  int64_t steps = 0;
  int64_t epochs = 0;
  int64_t best_epoch = 0;
  int64_t parameters = 0;
  int64_t ranks = 0;
  double seconds = 0;
  /// Without metrics if there is no such split.
  Scores dev;
  Scores test;
  Design design;
  Cost cost;
  std::optional<Update> update;
  std::optional<Schedule> schedule;
  NliSummary nli;

  /// The test scores, or else dev's.
  const Scores& reported() const { return test.metrics.empty() ? dev : test; }
};

/// A run's evaluation.json.
struct RunEvaluation {
  struct Counts {
    int64_t rows = 0;
    int64_t exact = 0;
    int64_t intent_right = 0;
    int64_t domain_right = 0;

    double share(int64_t part) const {
      return rows > 0 ? static_cast<double>(part) / static_cast<double>(rows) : kMissing;
    }
  };

  struct Label {
    std::string domain;
    std::string intent;
    bool operator==(const Label&) const = default;
  };

  struct Intent {
    Label label;
    Counts counts;
  };

  struct Confusion {
    Label gold;
    Label predicted;
    int64_t rows = 0;
  };

  struct Slot {
    std::string name;
    std::string value;
    bool operator==(const Slot&) const = default;
  };

  struct Answer {
    Label label;
    std::vector<Slot> slots;
  };

  struct Mistake {
    std::string text;
    double confidence = 0;
    Answer gold;
    Answer predicted;
  };

  struct Layer {
    int64_t layer = 0;
    double prototype = kMissing;
    double gmm = kMissing;
  };

  struct Rank {
    int64_t rank = 0;
    std::vector<std::string> experts;
    double shared_tokens = 0;
    double expert_tokens = 0;
    double state_bytes = 0;
  };

  std::string split;
  Scores true_domain;
  std::vector<Intent> intents;
  std::vector<Confusion> confusion;
  std::vector<Mistake> errors;
  std::vector<Layer> layers;
  std::vector<Rank> ranks;
  NliEvaluation nli;

  std::map<std::string, Counts> by_domain() const;
};

/// What is left out of a run's files stays empty or missing here.
struct RunResults {
  bool finished = false;
  RunSummary summary;
  RunEvaluation evaluation;
};

TaskKind task_of_run(const std::filesystem::path& run);
RunResults read_run_results(const std::filesystem::path& run);

/// Missing if there is no such metric.
double metric(const Scores& scores, std::string_view name);

}  // namespace modex::reporting
