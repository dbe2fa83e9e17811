#pragma once

#include "run/tasks.h"

namespace modex {

// The commands for intents and slots, as TaskSpec describes them.

void nlu_import(const ImportArguments& arguments, std::ostream& out);
void nlu_inspect(const InspectArguments& arguments, std::ostream& out);
void nlu_prepare(const RunConfig& config, std::ostream& out);
std::string nlu_fingerprint(const DataConfig& data);
void nlu_plan(const RunConfig& config, const PlanArguments& arguments, std::ostream& out);
void nlu_predict(const DeviceContext& context, const PredictArguments& arguments, std::istream& in,
                 std::ostream& out);
int nlu_train(const RunContext& run, const RunConfig& config, const std::filesystem::path& out,
              RunFolder* folder);
void nlu_eval(const RunContext& run, const EvalArguments& arguments, std::ostream& out);
void nlu_bench(const RunContext& run, const RunConfig& config, const BenchArguments& arguments,
               std::ostream& out);

}  // namespace modex
