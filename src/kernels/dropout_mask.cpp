#include "kernels/dropout_mask.h"

#include "core/random.h"

namespace modex {

DropoutMask::DropoutMask(double rate, std::string_view place)
    : place_(static_cast<uint32_t>(Random(0).fork(place).next())),
      threshold_(static_cast<uint32_t>(rate * 0x1p32)),
      scale_(static_cast<float>(1 / (1 - rate))) {}

}  // namespace modex
