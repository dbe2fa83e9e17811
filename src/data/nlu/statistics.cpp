#include "data/nlu/statistics.h"

#include <set>

#include "core/format.h"
#include "core/hash.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

struct DomainTally {
  std::set<std::string> intents;
  std::set<std::string> slots;
  int64_t utterances = 0;
  int64_t words = 0;
  uint64_t hash_sum = 0;
  std::map<uint64_t, std::string> lowest_hashes;

  void add(const Utterance& utterance) {
    intents.insert(utterance.intent);
    for (const Slot& slot : utterance.slots) slots.insert(slot.name);
    ++utterances;
    words += std::ssize(split_words(decode_utf8(utterance.text)));
    const uint64_t hash = std::stoull(sha256(canonical_form(utterance)).substr(0, 16), nullptr, 16);
    hash_sum += hash;
    lowest_hashes.emplace(hash, utterance.text);
    if (lowest_hashes.size() > DatasetStatistics::kSamplesPerDomain)
      lowest_hashes.erase(std::prev(lowest_hashes.end()));
  }
};

}  // namespace

DatasetStatistics training_statistics(const NluStore& store) {
  std::map<std::string, DomainTally> tallies;
  store.for_each(Split::kTrain, [&](const Utterance& row) { tallies[row.domain].add(row); });
  DatasetStatistics statistics;
  for (const auto& [name, tally] : tallies) {
    statistics.domains.push_back({.name = name,
                                  .intents = {tally.intents.begin(), tally.intents.end()},
                                  .slots = {tally.slots.begin(), tally.slots.end()},
                                  .utterances = tally.utterances,
                                  .words = tally.words,
                                  .fingerprint = format_text("{:016x}", tally.hash_sum),
                                  .made_splits = store.made_splits(name)});
    for (const auto& [hash, text] : tally.lowest_hashes) statistics.samples[name].push_back(text);
  }
  return statistics;
}

std::vector<std::string> training_texts(const NluStore& store, int64_t most) {
  const int64_t stride = (store.summary().rows[Split::kTrain] + most - 1) / most;
  std::vector<std::string> texts;
  int64_t row = 0;
  store.for_each(Split::kTrain, [&](const Utterance& utterance) {
    if (row++ % stride == 0) texts.push_back(utterance.text);
  });
  return texts;
}

}  // namespace modex
