#include "infer/nlu/grow.h"

#include "cli/model_commands.h"
#include "config/keys.h"
#include "core/error.h"
#include "core/log.h"

namespace modex {

void run_grow(const GrowArguments& arguments) {
  std::map<std::string, int> counts;
  for (const std::string& assignment : arguments.experts) {
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos)
      throw InputError("--experts takes DOMAIN=N, not '{}'", assignment);
    const std::string domain = assignment.substr(0, equals);
    if (counts.contains(domain)) throw InputError("--experts names '{}' twice", domain);
    count_key("--experts " + domain, counts[domain], ModelConfig::kMostExperts)
        .set(assignment.substr(equals + 1));
  }
  const NluSpec spec = grow(arguments.model, counts, arguments.out);
  if (!spec.gates.empty()) note("gates: " + spec.describe_gates());
  note(format_text("wrote {0}; to train it, add train.start_from={0} to `modex train`",
                   arguments.out));
}

}  // namespace modex
