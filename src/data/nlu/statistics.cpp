#include "data/nlu/statistics.h"

#include <ranges>

#include "core/format.h"
#include "core/hash.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

constexpr size_t kSamplesPerIntent = 32;
constexpr size_t kSamplesPerSlot = 8;

using RowsByHash = std::map<uint64_t, Utterance>;

void keep_lowest(RowsByHash& rows, size_t most, uint64_t hash, const Utterance& row) {
  if (rows.size() == most && hash > rows.rbegin()->first) return;
  rows.emplace(hash, row);
  if (rows.size() > most) rows.erase(std::prev(rows.end()));
}

std::vector<std::string> labels_in(const std::map<std::string, RowsByHash>& by_label) {
  const auto labels = std::views::keys(by_label);
  return {labels.begin(), labels.end()};
}

struct DomainTally {
  std::map<std::string, RowsByHash> intents;
  std::map<std::string, RowsByHash> slots;
  RowsByHash drawn;
  AffixTally affixes;
  int64_t utterances = 0;
  int64_t words = 0;
  uint64_t hash_sum = 0;

  void add(const Utterance& utterance) {
    ++utterances;
    const std::u32string text = decode_utf8(utterance.text);
    const std::vector<Range> own_words = split_words(text);
    words += std::ssize(own_words);
    affixes.add(text, own_words, utterance.slots);
    const uint64_t hash = std::stoull(sha256(canonical_form(utterance)).substr(0, 16), nullptr, 16);
    hash_sum += hash;
    keep_lowest(drawn, kRandomSamples, hash, utterance);
    keep_lowest(intents[utterance.intent], kSamplesPerIntent, hash, utterance);
    for (const Slot& slot : utterance.slots)
      keep_lowest(slots[slot.name], kSamplesPerSlot, hash, utterance);
  }

  /// In order of hash, which puts the random draw first.
  std::vector<Utterance> samples() const {
    RowsByHash all = drawn;
    for (const auto* by_label : {&intents, &slots}) {
      for (const auto& [label, rows] : *by_label) all.insert(rows.begin(), rows.end());
    }
    const auto rows = std::views::values(all);
    return {rows.begin(), rows.end()};
  }
};

DatasetStatistics statistics_of(const std::map<std::string, DomainTally>& tallies) {
  DatasetStatistics statistics;
  for (const auto& [name, tally] : tallies) {
    statistics.domains.push_back({.name = name,
                                  .intents = labels_in(tally.intents),
                                  .slots = labels_in(tally.slots),
                                  .utterances = tally.utterances,
                                  .words = tally.words,
                                  .fingerprint = format_text("{:016x}", tally.hash_sum),
                                  .affixes = tally.affixes.affixes()});
    statistics.samples[name] = tally.samples();
  }
  return statistics;
}

}  // namespace

DatasetStatistics training_statistics(const NluStore& store) {
  std::map<std::string, DomainTally> tallies;
  store.for_each(Split::kTrain, [&](const Utterance& row) { tallies[row.domain].add(row); });
  DatasetStatistics statistics = statistics_of(tallies);
  RulesByDomain rules = store.entity_rules();
  for (Domain& domain : statistics.domains) {
    domain.made_splits = store.made_splits(domain.name);
    domain.entity_rules = std::move(rules[domain.name]);
  }
  return statistics;
}

DatasetStatistics training_statistics(std::span<const Utterance> rows) {
  std::map<std::string, DomainTally> tallies;
  for (const Utterance& row : rows) tallies[row.domain].add(row);
  return statistics_of(tallies);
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
