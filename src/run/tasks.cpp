#include "run/tasks.h"

#include <array>

#include "report/task_report.h"
#include "run/nli/commands.h"
#include "run/nlu/commands.h"

namespace modex {

const TaskSpec& task_spec(TaskKind task) {
  static const auto kTasks = std::to_array<TaskSpec>({
      {.report = &nlu_report(),
       .has_updates = true,
       .import = nlu_import,
       .inspect = nlu_inspect,
       .prepare = nlu_prepare,
       .fingerprint = nlu_fingerprint,
       .plan = nlu_plan,
       .predict = nlu_predict,
       .train = nlu_train,
       .eval = nlu_eval,
       .bench = nlu_bench},
      {.report = &nli_report(),
       .has_updates = false,
       .import = nli_import,
       .inspect = nli_inspect,
       .prepare = nli_prepare,
       .fingerprint = nli_fingerprint,
       .plan = nli_plan,
       .predict = nli_predict,
       .train = nli_train,
       .eval = nli_eval,
       .bench = nli_bench},
  });
  static_assert(std::tuple_size_v<decltype(kTasks)> == enum_names(TaskKind{}).size());
  return kTasks.at(static_cast<size_t>(task));
}

}  // namespace modex
