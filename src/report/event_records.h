#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace modex::reporting {

// The bytes of a TensorBoard event file: Event messages, each framed as a TFRecord.

struct Scalar {
  std::string tag;
  double value = 0;
};

/// What a file starts with.
std::string opening_record(double wall_time);
std::string scalars_record(double wall_time, int64_t step, const std::vector<Scalar>& scalars);

}  // namespace modex::reporting
