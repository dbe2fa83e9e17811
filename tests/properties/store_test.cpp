#include <numeric>
#include <set>

#include "data/service/nlu_store.h"
#include "data/service/nlu_store_writer.h"
#include "properties/sentences.h"
#include "support/files.h"

namespace modex::store_properties_test {
namespace {

using Rows = std::vector<Utterance>;

// A chunk holds 128 rows or 4096 bytes of text, a block 4096 rows, and the writer's buffer 1 MiB.
constexpr std::array<size_t, 8> kSizes = {0, 1, 127, 128, 129, 700, 4096, 4097};
constexpr std::array<size_t, 4> kLongTexts = {4095, 4096, 9000, 400'000};

Rows random_rows(Random random) {
  std::vector<LabelledSentence> pool(60);
  for (LabelledSentence& sentence : pool) sentence = random_sentence(random, 10);
  const size_t domains = 1 + random.below(5);
  Rows rows(one_of(kSizes, random));
  for (Utterance& row : rows) {
    const LabelledSentence& sentence = one_of(pool, random);
    row = {.text = encode_utf8(sentence.text) + std::to_string(random.below(1000)),
           .domain = "领域 " + std::to_string(random.below(domains)),
           .intent = "intent/" + std::to_string(random.below(9)),
           .slots = sentence.slots};
    if (random.below(200) == 0) row.text.resize(one_of(kLongTexts, random), '.');
  }
  return rows;
}

// The splits' rows arrive mixed.
void write_rows(const fs::path& path, const PerSplit<Rows>& rows, Random random) {
  std::vector<Split> turns;
  for (const Split split : kSplits) turns.insert(turns.end(), rows[split].size(), split);
  random.shuffle(turns);
  write_nlu_store(path, [&](const RowSink& sink) {
    PerSplit<size_t> done;
    for (const Split split : turns) sink(split, rows[split][done[split]++]);
  });
}

void check_reads(const NluStore& store, Split split, const Rows& rows, Random random) {
  ASSERT_EQ(store.summary().rows[split], rows.size());
  Rows visited;
  store.for_each(split, [&](const Utterance& row) { visited.push_back(row); });
  EXPECT_TRUE(visited == rows);

  for (int round = 0; round < 4; ++round) {
    std::vector<int64_t> picks(rows.size());
    std::iota(picks.begin(), picks.end(), 0);
    random.shuffle(picks);
    picks.resize(std::min(rows.size(), random.below(200)));
    Rows picked(picks.size());
    std::ranges::transform(picks, picked.begin(), [&](int64_t row) { return rows[row]; });
    EXPECT_TRUE(store.read(split, picks) == picked);

    const auto begin = static_cast<int64_t>(random.below(rows.size() + 1));
    const int64_t end = begin + static_cast<int64_t>(random.below(400));
    EXPECT_TRUE(store.read_range(split, begin, end) ==
                Rows(rows.begin() + begin, rows.begin() + std::min(end, std::ssize(rows))))
        << begin << " to " << end;
  }

  if (rows.empty()) return;
  const std::vector domains = {one_of(rows, random).domain};
  std::vector<int64_t> in_domain;
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    if (rows[row].domain == domains[0]) in_domain.push_back(row);
  }
  EXPECT_EQ(store.rows_of(split, domains), in_domain);
}

TEST(StoreProperties, GivesBackWhatWasWrittenInAnyOrderAndRange) {
  const TemporaryFolder folder;
  for_seeds(16, [&](Random random) {
    PerSplit<Rows> rows;
    std::set<std::string> domains;
    for (const Split split : kSplits) {
      rows[split] = random_rows(random.fork(split_name(split)));
      for (const Utterance& row : rows[split]) domains.insert(row.domain);
    }
    write_rows(folder / "first.h5", rows, random.fork(1));
    const NluStore store(folder / "first.h5");
    EXPECT_EQ(store.summary().domains, domains.size());
    for (const Split split : kSplits) check_reads(store, split, rows[split], random.fork(2));

    write_rows(folder / "second.h5", rows, random.fork(3));
    EXPECT_EQ(NluStore(folder / "second.h5").summary().fingerprint, store.summary().fingerprint);
  });
}

}  // namespace
}  // namespace modex::store_properties_test
