#include "parallel/mpi/watchdog.h"

#include <gmock/gmock.h>

#include <future>

namespace modex::watchdog_test {
namespace {

TEST(Watchdog, NamesWhatItWasLastArmedForWhileTheMainThreadIsBlocked) {
  std::promise<std::string> alarm;
  Watchdog watchdog([&](const std::string& what, double /*seconds*/) { alarm.set_value(what); });
  std::future<std::string> raised = alarm.get_future();
  watchdog.arm("something that ended", 0.3);
  watchdog.disarm();
  ASSERT_EQ(raised.wait_for(std::chrono::milliseconds(700)), std::future_status::timeout);

  watchdog.arm("something that went on", 600);
  watchdog.arm("the lost gradients", 0.01);
  ASSERT_EQ(raised.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  EXPECT_EQ(raised.get(), "the lost gradients");
}

}  // namespace
}  // namespace modex::watchdog_test
