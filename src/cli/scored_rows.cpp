#include "cli/scored_rows.h"

#include <numeric>

#include "data/import.h"

namespace modex {

std::optional<Split> split_argument(const std::string& name) {
  const std::optional<Split> split = parse_split(name);
  if (!split && name != "all")
    throw InputError("--split is '{}', but must be train, dev or test, or all", name);
  return split;
}

ScoredRows::ScoredRows(Channel& channel, const EvalArguments& arguments,
                       std::span<const Domain> known)
    : evaluation{.routing = {arguments.routing.mixing, arguments.routing.fallback},
                 .true_domain = arguments.true_domain},
      service(
          channel, 1,
          channel.from_root("the data", [&] { return store_for(arguments.data, known).string(); }),
          arguments.view) {
  const std::optional<Split> split = split_argument(arguments.split);
  const PerSplit<int64_t> rows = service.summary().rows;
  name = split ? split_name(*split) : "all";
  evaluation.split = split.value_or(Split::kTest);
  evaluation.all_splits = !split;
  if ((split ? rows[*split] : std::reduce(rows.values.begin(), rows.values.end())) == 0)
    throw InputError("{} has no {} rows; choose another --split", arguments.data, name);
}

}  // namespace modex
