#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "config/run.h"
#include "run/rates.h"

namespace modex {

class MpiSession;

// What the commands do, for the command line or any other caller. Each writes its results to `out`,
// and its progress to the log. All ranks run those that take a session.

struct TrainArguments {
  std::string config;
  std::string out;
  std::vector<std::string> overrides;
};
/// Returns the exit status.
int run_train(MpiSession& session, const TrainArguments& arguments, std::ostream& out);

struct UpdateArguments {
  std::string model;
  /// If it is empty, the overrides name the data.
  std::string data;
  std::string out;
  std::vector<std::string> retrain;
  /// Whether the rows are added to what their domains know, and do not replace it.
  bool add = false;
  std::vector<std::string> remove_intents;
  /// Of the rows that name none.
  std::string domain;
  std::vector<std::string> overrides;
};
/// Returns the exit status.
int run_update(MpiSession& session, const UpdateArguments& arguments, std::ostream& out);

/// In place of the model's own settings, unless 0 or empty.
struct RoutingArguments {
  int mixing = 0;
  std::optional<Fallback> fallback;
  std::optional<double> threshold;
};

struct EvalArguments {
  std::string model;
  std::string data;
  std::string split = "test";
  CommunicatorKind communicator = CommunicatorKind::kAuto;
  DeviceKind device = DeviceKind::kAuto;
  NluView view;
  /// For a model of sentence pairs. Empty for the variant that it was trained on.
  std::optional<Variant> variant;
  std::string signature_key;
  RoutingArguments routing;
  bool true_domain = false;
  bool json = false;
  /// The folder for the reports, if they are wanted.
  std::string out;
  SourceOptions source;
};
void run_eval(MpiSession& session, const EvalArguments& arguments, std::ostream& out);

struct DiffArguments {
  std::string old_model;
  std::string new_model;
  /// Without a model.
  EvalArguments scoring;
  std::optional<int> max_regressions;
  // Limits on the new model, in percent.
  std::optional<double> min_oos_recall;
  std::optional<double> max_false_rejections;
  std::optional<double> max_calibration_error;
};
/// Returns the exit status.
int run_diff(MpiSession& session, const DiffArguments& arguments, std::ostream& out);

enum class AnswerFormat : uint8_t { kRasa, kSlurp };
constexpr auto enum_names(AnswerFormat /*any*/) { return name_list("rasa", "slurp"); }

struct PredictArguments {
  std::string model;
  DeviceKind device = DeviceKind::kAuto;
  RoutingArguments routing;
  /// If set, no router is asked.
  std::string domain;
  int top_k = 0;
  AnswerFormat format = AnswerFormat::kRasa;
  /// Of standard input. Empty for UTF-8.
  std::string encoding;
};
void run_predict(const PredictArguments& arguments, std::istream& in, std::ostream& out);

struct BenchArguments {
  std::string config;
  std::vector<std::string> overrides;
  int steps = 20;
  int warmup = 3;
  std::string batches_file;
  bool json = false;
};
void run_bench(MpiSession& session, const BenchArguments& arguments, std::ostream& out);

struct DoctorArguments {
  DeviceKind device = DeviceKind::kAuto;
  CommunicatorKind communicator = CommunicatorKind::kAuto;
  std::string folder = ".";
  int timeout_seconds = 120;
};
void run_doctor(MpiSession& session, const DoctorArguments& arguments, std::ostream& out);

struct PlanArguments {
  std::string config;
  std::vector<std::string> overrides;
  int ranks = 1;
  /// 0 puts them all on one node.
  int ranks_per_node = 0;
  /// 0 for an epoch.
  int steps = 0;
  /// Of a rank. 0 for no limit.
  double memory_gigabytes = 0;
  Rates rates;
  bool json = false;
};
void run_plan(const PlanArguments& arguments, std::ostream& out);

struct PrepareArguments {
  std::string config;
  std::vector<std::string> overrides;
};
void run_prepare(const PrepareArguments& arguments, std::ostream& out);

struct ImportArguments {
  std::vector<std::string> sources;
  std::string out;
  std::string signature_key;
  /// For rows that name no domain: a mapping file, "file" or "prefix". Empty to detect it.
  std::string domains;
  /// Of the splits that are made.
  int seed = 0;
  SourceOptions source;
};
void run_data_import(const ImportArguments& arguments, std::ostream& out);

struct InspectArguments {
  std::string path;
  bool json = false;
  SourceOptions source;
};
void run_data_inspect(const InspectArguments& arguments, std::ostream& out);

}  // namespace modex
