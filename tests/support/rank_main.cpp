#include <ATen/Parallel.h>

#include "support/files.h"
#include "support/ranks.h"

namespace modex {

MpiSession& session() {
  static MpiSession instance;
  return instance;
}

Communicator& alone() {
  static const auto instance = make_local_communicator();
  return *instance;
}

std::vector<int> replica_counts() {
  return world().size() > 1 ? std::vector{1, 2} : std::vector{1};
}

fs::path shared_folder() {
  return world().channel().from_root("a test's folder", [] {
    static const TemporaryFolder parent;
    static int count = 0;
    const fs::path folder = parent / std::to_string(count++);
    fs::create_directory(folder);
    return folder.string();
  });
}

void expect_same_on_all_ranks(const std::string& bytes, const std::string& what) {
  for (const std::string& theirs : world().channel().gather(bytes, what))
    EXPECT_TRUE(theirs == bytes) << what;
}

namespace {

// After a failure the ranks may be out of step, and each later test would wait out its deadline.
class EndAllRanksOnFailure : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) session().fail(1, std::format("{} failed", test.name()));
  }
};

}  // namespace
}  // namespace modex

int main(int argc, char** argv) {
  modex::session().set_timeout(60);
  at::set_num_threads(1);
  GTEST_FLAG_SET(brief, modex::world().rank() > 0);
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new modex::EndAllRanksOnFailure);
  const int status = RUN_ALL_TESTS();
  modex::session().finish();
  return status;
}
