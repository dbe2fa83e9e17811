#pragma once

#include <string>
#include <vector>

namespace modex {

class MpiSession;

// All ranks run these.

struct TrainArguments {
  std::string config;
  std::string out;
  std::vector<std::string> overrides;
};
void run_train(MpiSession& session, const TrainArguments& arguments);

struct EvalArguments {
  std::string model;
  std::string data;
  std::string split = "test";
  std::string device = "auto";
  bool json = false;
};
void run_eval(MpiSession& session, const EvalArguments& arguments);

struct PredictArguments {
  std::string model;
  std::string device = "auto";
};
void run_predict(MpiSession& session, const PredictArguments& arguments);

// Only rank 0 runs these.

void run_data_import(const std::vector<std::string>& sources, const std::string& out);
void run_data_inspect(const std::string& path, bool json);
void run_data_fetch(const std::string& name);

}  // namespace modex
