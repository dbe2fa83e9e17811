#pragma once

#include <cstdint>
#include <string>

namespace modex::reporting {

// Numbers as people read them. One that is not finite becomes a dash.

std::string fixed(double value, int decimals);
/// 0.7204 is "72.0".
std::string percent(double fraction);
/// A difference of fractions: 0.007 is "+0.7".
std::string points(double difference);
/// "12,345".
std::string grouped(int64_t count);
/// "12.3M".
std::string abbreviated(double count);
/// "1 run", "2 runs".
std::string counted(int64_t count, const std::string& noun);
/// "1:02:03".
std::string clock_time(double seconds);

}  // namespace modex::reporting
