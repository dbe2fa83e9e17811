#pragma once

#include "run/tasks.h"

namespace modex {

// The commands for sentence pairs, as TaskSpec describes them.

void nli_import(const ImportArguments& arguments, std::ostream& out);
void nli_inspect(const InspectArguments& arguments, std::ostream& out);
void nli_prepare(const RunConfig& config, std::ostream& out);
std::string nli_fingerprint(const DataConfig& data);
void nli_plan(const RunConfig& config, const PlanArguments& arguments, std::ostream& out);
void nli_predict(const DeviceContext& context, const PredictArguments& arguments, std::istream& in,
                 std::ostream& out);
int nli_train(const RunContext& run, const RunConfig& given, const std::filesystem::path& out,
              RunFolder* folder);
void nli_eval(const RunContext& run, const EvalArguments& arguments, std::ostream& out);
void nli_bench(const RunContext& run, const RunConfig& given, const BenchArguments& arguments,
               std::ostream& out);

}  // namespace modex
