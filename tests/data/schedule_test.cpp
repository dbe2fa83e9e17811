#include "data/service/schedule.h"

#include "data/service/nlu_store.h"
#include "data/service/nlu_store_writer.h"
#include "support/files.h"

namespace modex::schedule_test {
namespace {

using testing::HasSubstr;

/// Domain d has `sizes[d]` intents.
IntentsByDomain labels_of(const std::vector<int>& sizes) {
  IntentsByDomain labels;
  for (size_t domain = 0; domain < sizes.size(); ++domain) {
    for (int intent = 0; intent < sizes[domain]; ++intent)
      labels[format_text("d{}", domain)].insert(format_text("i{}", intent));
  }
  return labels;
}

TEST(Timesteps, AddAnIntentThenADomainThenTwoAndTwoAndEveryDomainKeepsOne) {
  const IntentsByDomain labels = labels_of({1, 4, 2, 3, 1, 2});
  std::set<std::string> held_out;
  for (int trial = 0; trial < 50; ++trial) {
    const std::vector<Addition> schedule = draw_schedule(labels, trial);
    EXPECT_EQ(schedule, draw_schedule(labels, trial));
    const auto count = [&](int timestep) {
      return std::ranges::count(schedule, timestep, &Addition::timestep);
    };
    const std::string domain = schedule[1].domain;
    held_out.insert(domain);
    EXPECT_THAT((std::array{count(1), count(2), count(3), count(4)}),
                testing::ElementsAre(1, labels.at(domain).size(), 2, 2));
    const Timestep first(schedule, 0);
    for (const auto& [name, intents] : labels) {
      const bool present = std::ranges::any_of(
          intents, [&](const std::string& intent) { return first.has(name, intent); });
      EXPECT_EQ(present, name != domain);
    }
    EXPECT_FALSE(first.has(domain, "only in the test split"));
  }
  EXPECT_THAT(held_out, testing::ElementsAre("d0", "d2", "d3", "d4", "d5"))
      << "d1 is needed for the five intents";
}

TEST(Timesteps, RefuseACorpusThatIsTooSmall) {
  for (const std::vector<int>& sizes : {std::vector{9, 9}, {3, 3, 3}, {1, 1, 1, 1, 1, 1, 1}, {}})
    EXPECT_THAT(input_error_of([&] { draw_schedule(labels_of(sizes), 0); }),
                HasSubstr("too small for data.timestep"));
}

TEST(Timesteps, AreViewsOfOneStoreThatFilterEverySplitAlike) {
  const TemporaryFolder folder;
  write_nlu_store(folder / "rows.h5", [](const RowSink& sink) {
    for (const auto& [domain, intents] : labels_of({3, 4, 2, 3})) {
      for (const std::string& intent : intents) {
        for (const Split split : kSplits)
          sink(split, {format_text("{} {} {}", domain, intent, split_name(split)),
                       domain,
                       intent,
                       {{"slot", {3, 5}}}});
      }
    }
  });
  const NluStore whole(folder / "rows.h5");
  std::set<std::string> fingerprints;
  for (int timestep = 0; timestep <= NluView::kLastTimestep; ++timestep) {
    const NluStore view(folder / "rows.h5", {timestep, 3});
    fingerprints.insert(view.summary().fingerprint);
    for (const Split split : kSplits) {
      std::vector<Utterance> expected = whole.read_range(split, 0, 100);
      for (const Addition& later : view.summary().schedule) {
        std::erase_if(expected, [&](const Utterance& row) {
          return later.timestep > timestep && row.domain == later.domain &&
                 row.intent == later.intent;
        });
      }
      EXPECT_EQ(view.read_range(split, 0, 100), expected);
      EXPECT_EQ(expected.size() == 12, timestep == NluView::kLastTimestep);
    }
  }
  EXPECT_EQ(fingerprints.size(), 5);
}

}  // namespace
}  // namespace modex::schedule_test
