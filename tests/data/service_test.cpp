#include "data/service/service.h"

#include <atomic>

#include "data/service/nlu_store_writer.h"
#include "support/ranks.h"

namespace modex::service_test {
namespace {

constexpr int kBatches = 30;

/// The parameter is the number of readers.
class Service : public testing::TestWithParam<int> {
 protected:
  // The other ranks are given a path that cannot be opened.
  static std::filesystem::path store() {
    const std::filesystem::path path = shared_folder() / "rows.h5";
    if (world().channel().is_root()) {
      write_nlu_store(path, [](const RowSink& sink) {
        for (int i = 0; i < kBatches * world().size(); ++i)
          sink(Split::kTrain, {std::to_string(i), "d", "i"});
      });
    }
    world().channel().barrier("a test's store");
    return world().rank() < GetParam() ? path : path / "absent";
  }

  NluStream open_stream() {
    return {service, Channel::Topic::kTraining, kBatches,
            [this, ranks = world().size()](const NluStore& rows, int64_t batch) {
              ++produced;
              std::vector<std::string> parts;
              for (const Utterance& row :
                   rows.read_range(Split::kTrain, batch * ranks, (batch + 1) * ranks))
                parts.push_back(row.text);
              return parts;
            }};
  }

  static std::string part_of(int batch) {
    return std::to_string((batch * world().size()) + world().rank());
  }

  int64_t produced_by_all() {
    if (service.reads_here())
      service.submit([](const NluStore&) {}).get();  // Waits for earlier jobs.
    int64_t count = produced;
    world().channel().sum({&count, 1}, "a test");
    return count;
  }

  std::atomic<int64_t> produced = 0;
  NluService service{world().channel(), GetParam(), store()};
};
INSTANTIATE_TEST_SUITE_P(Readers, Service, testing::Values(1, 2));

TEST_P(Service, WorkersGetTheirRowsWithoutOpeningTheStore) {
  EXPECT_EQ(service.summary().rows[Split::kTrain], kBatches * world().size());
  NluStream stream = open_stream();
  for (int batch = 0; batch < kBatches; ++batch) EXPECT_EQ(stream.next(), part_of(batch));
  EXPECT_EQ(produced > 0, world().rank() < GetParam());
  EXPECT_EQ(produced_by_all(), kBatches);
}

TEST_P(Service, PrefetchesABoundedNumberOfBatches) {
  NluStream stream = open_stream();
  stream.next();
  EXPECT_THAT(produced_by_all(), testing::AllOf(testing::Gt(3), testing::Lt(kBatches / 2)));
  stream.close();
}

TEST_P(Service, ClosingEarlyLeavesNothingForTheNextStream) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    NluStream stream = open_stream();
    for (int batch = 0; batch <= attempt; ++batch) EXPECT_EQ(stream.next(), part_of(batch));
    stream.close();
  }
}

}  // namespace
}  // namespace modex::service_test
