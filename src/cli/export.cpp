#include "infer/export/export.h"

#include "cli/model_commands.h"
#include "core/log.h"

namespace modex {

void run_export(const ExportArguments& arguments) {
  if (arguments.domain) {
    export_domain(arguments.model, *arguments.domain, arguments.out);
  } else if (arguments.onnx) {
    export_onnx(arguments.model, arguments.out, arguments.without_rules);
  } else if (arguments.int8) {
    export_int8(arguments.model, arguments.out);
  } else {
    export_model(arguments.model, arguments.out);
  }
  note("wrote " + arguments.out);
}

}  // namespace modex
