#include "parallel/backends/watchdog.h"

#include <gmock/gmock.h>

#include <future>

namespace modex {
namespace {

class FixedMark final : public SideStream::Mark {
 public:
  explicit FixedMark(bool is_reached) : reached_(is_reached) {}
  bool reached() override { return reached_; }
  void hold_compute() override {}

 private:
  bool reached_;
};

class WatchdogAlarm : public testing::Test {
 protected:
  std::string awaited() {
    auto future = alarm.get_future();
    return future.wait_for(std::chrono::seconds(30)) == std::future_status::ready ? future.get()
                                                                                  : "none";
  }

  std::promise<std::string> alarm;
  Watchdog watchdog{[this](const std::string& what, double) { alarm.set_value(what); }};
};

TEST_F(WatchdogAlarm, NamesTheOldestUnfinishedOperationWhileTheMainThreadIsBlocked) {
  for (const auto& [what, ended] :
       {std::pair("first", true), {"second", false}, {"third", false}}) {
    watchdog.begin(what, ended ? 30 : 0.01);
    watchdog.queued(std::make_shared<FixedMark>(ended));
  }
  EXPECT_EQ(awaited(), "second");
}

TEST_F(WatchdogAlarm, CoversACallThatNeverReturns) {
  watchdog.begin("forming a group", 0.01);
  EXPECT_EQ(awaited(), "forming a group");
}

}  // namespace
}  // namespace modex
