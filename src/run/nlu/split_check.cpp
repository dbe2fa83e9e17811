#include "run/nlu/split_check.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/nlu/source_row.h"
#include "data/nlu/statistics.h"
#include "infer/nlu/samples.h"

namespace modex {
namespace {

bool was_made(Split split, const MadeSplits& made) {
  return (split == Split::kDev && made.dev) || (split == Split::kTest && made.test);
}

bool records_agree(const SplitCheck& check, Split split, const MadeSplits& before,
                   const MadeSplits& now) {
  if (!before.is_recorded()) return check.split_seed == now.seed;
  if (!before.any()) return check.is_predecessor;
  return before.seed == now.seed && was_made(split, before);
}

/// The domains whose rows of this split were made otherwise than the model's, or may have been.
std::vector<Domain> doubtful_domains(const SplitCheck& check, const NluStore& store, Split split) {
  std::vector<Domain> doubtful;
  for (const Domain& domain : check.domains) {
    const MadeSplits now = store.made_splits(domain.name);
    if (was_made(split, now) && !records_agree(check, split, domain.made_splits, now))
      doubtful.push_back(domain);
  }
  if (doubtful.empty()) return {};
  // The same training rows leave the same rows out.
  const std::vector<Domain> trained = training_statistics(store).domains;
  std::erase_if(doubtful,
                [&](const Domain& domain) { return std::ranges::count(trained, domain) > 0; });
  return doubtful;
}

std::string remedy_for(const MadeSplits& before, Split split) {
  if (!before.is_recorded()) {
    return "The model does not record how its data was split; give --split-seed with the seed of "
           "its `data import`, which is 0 unless one was given";
  }
  if (was_made(split, before))
    return format_text(
        "Its data was split with seed {0}; give the source, or import it with --seed {0}",
        before.seed);
  return "No such split was made for its training; give the rows their splits, or use --split all "
         "for rows that it has not seen";
}

void check_split(const SplitCheck& check, const NluStore& store, Split split) {
  const std::vector<Domain> doubtful = doubtful_domains(check, store, split);
  if (doubtful.empty()) return;
  std::map<std::string, std::set<uint64_t>> held_out;
  store.for_each(split,
                 [&](const Utterance& row) { held_out[row.domain].insert(text_key(row.text)); });
  Samples samples = read_samples(check.model);
  for (const Domain& domain : doubtful) {
    const std::set<uint64_t>& keys = held_out[domain.name];
    const std::vector<Utterance>& texts = samples[domain.name];
    const bool leaks = std::ranges::any_of(
        texts, [&](const Utterance& row) { return keys.contains(text_key(row.text)); });
    if (keys.empty() || (!leaks && !texts.empty())) continue;
    throw InputError("the {} split that was made for '{}' {} rows that {} was trained on. {}",
                     split_name(split), domain.name, leaks ? "holds" : "may hold",
                     check.model.string(), remedy_for(domain.made_splits, split));
  }
}

}  // namespace

void SplitCheck::run(NluService& service, std::span<const Split> splits) const {
  service
      .submit([&](const NluStore& store) {
        for (const Split split : splits) check_split(*this, store, split);
      })
      .get();
}

}  // namespace modex
