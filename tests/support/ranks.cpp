#include "support/ranks.h"

#include "support/files.h"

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
  return session().world().channel().from_root("a test's folder", [] {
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

}  // namespace modex
