#include "run/nlu/scored_rows.h"

#include <map>
#include <set>

#include "data/nlu/import.h"

namespace modex {
namespace {

std::vector<Domain> domains_in(const NluStore& store, std::optional<Split> wanted) {
  std::map<std::string, std::set<std::string>> labels;
  for (const Split split : kSplits) {
    if (wanted.value_or(split) != split) continue;
    store.for_each(split, [&](const Utterance& row) { labels[row.domain].insert(row.intent); });
  }
  std::vector<Domain> domains;
  domains.reserve(labels.size());
  for (const auto& [name, intents] : labels)
    domains.push_back({name, {intents.begin(), intents.end()}});
  return domains;
}

}  // namespace

ScoredRows::ScoredRows(Channel& channel, const EvalArguments& arguments,
                       std::span<const Domain> known)
    : evaluation{.routing = {.mixing = arguments.routing.mixing,
                             .fallback = arguments.routing.fallback,
                             .threshold = arguments.routing.threshold},
                 .true_domain = arguments.true_domain},
      service(channel, 1,
              channel.from_root(
                  "the data",
                  [&] { return nlu_store_for(arguments.data, known, arguments.source).string(); }),
              arguments.view) {
  const std::optional<Split> split = split_argument(arguments.split);
  domains =
      service.share("the domains", [=](const NluStore& store) { return domains_in(store, split); });
  name = split ? split_name(*split) : "all";
  evaluation.split = split.value_or(Split::kTest);
  evaluation.all_splits = !split;
  if (domains.empty())
    throw InputError("{} has no {} rows; choose another --split", arguments.data, name);
}

void ScoredRows::check_unseen(const SplitCheck& check) {
  if (service.channel().is_root() && !evaluation.all_splits)
    check.run(service, {&evaluation.split, 1});
}

}  // namespace modex
