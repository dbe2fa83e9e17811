#pragma once

#include <limits>

namespace modex::reporting {

/// A figure that was not measured. It carries through arithmetic, charts leave it out, and JSON
/// writes it as null.
inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

}  // namespace modex::reporting
