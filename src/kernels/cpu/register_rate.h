#pragma once

namespace modex::cpu {

/// The FLOP/s of multiply-adds on registers, over so many seconds, on all of libtorch's threads:
/// what no kernel can pass. With `bf16` they are the processor's for pairs of those, if it has any.
double register_rate(bool bf16, double seconds);

}  // namespace modex::cpu
