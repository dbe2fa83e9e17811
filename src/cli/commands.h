#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/config.h"

namespace modex {

class MpiSession;

// All ranks run these.

struct TrainArguments {
  std::string config;
  std::string out;
  std::vector<std::string> overrides;
};
/// Returns the exit status.
int run_train(MpiSession& session, const TrainArguments& arguments);

struct UpdateArguments {
  std::string model;
  /// If it is empty, the overrides name the data.
  std::string data;
  std::string out;
  std::vector<std::string> retrain;
  std::vector<std::string> overrides;
};
/// Returns the exit status.
int run_update(MpiSession& session, const UpdateArguments& arguments);

/// In place of the model's own settings, unless 0 or empty.
struct RoutingArguments {
  int mixing = 0;
  std::string fallback;
};

struct EvalArguments {
  std::string model;
  std::string data;
  std::string split = "test";
  std::string communicator = "auto";
  std::string device = "auto";
  DataView view;
  /// For a model of sentence pairs. Empty for the variant that it was trained on.
  std::string variant;
  std::string signature_key;
  RoutingArguments routing;
  bool true_domain = false;
  bool json = false;
  /// The folder for the reports, if they are wanted.
  std::string out;
};
void run_eval(MpiSession& session, const EvalArguments& arguments);

struct DiffArguments {
  std::string old_model;
  std::string new_model;
  /// Without a model.
  EvalArguments scoring;
  std::optional<int> max_regressions;
};
/// Returns the exit status.
int run_diff(MpiSession& session, const DiffArguments& arguments);

struct PredictArguments {
  std::string model;
  std::string device = "auto";
  RoutingArguments routing;
  /// If set, no router is asked.
  std::string domain;
  int top_k = 0;
  std::string format = "rasa";
};
void run_predict(MpiSession& session, const PredictArguments& arguments);

struct BenchArguments {
  std::string config;
  std::vector<std::string> overrides;
  int steps = 20;
  int warmup = 3;
  std::string batches_file;
  bool json = false;
};
void run_bench(MpiSession& session, const BenchArguments& arguments);

struct DoctorArguments {
  std::string device = "auto";
  std::string communicator = "auto";
  std::string folder = ".";
  int timeout_seconds = 120;
};
void run_doctor(MpiSession& session, const DoctorArguments& arguments);

// Only rank 0 runs these.

struct PlanArguments {
  std::string config;
  std::vector<std::string> overrides;
  int ranks = 1;
  /// 0 puts them all on one node.
  int ranks_per_node = 0;
  /// 0 for an epoch.
  int steps = 0;
  bool json = false;
};
void run_plan(const PlanArguments& arguments);

struct PrepareArguments {
  std::string config;
  std::vector<std::string> overrides;
};
void run_prepare(const PrepareArguments& arguments);

struct ComposeArguments {
  std::string base;
  std::vector<std::string> takes;
  std::vector<std::string> drops;
  std::string data;
  std::string out;
};
void run_compose(const ComposeArguments& arguments);

struct ExportArguments {
  std::string model;
  std::optional<std::string> domain;
  std::string out;
};
void run_export(const ExportArguments& arguments);

struct GrowArguments {
  std::string model;
  std::vector<std::string> experts;
  std::string out;
};
void run_grow(const GrowArguments& arguments);

}  // namespace modex
