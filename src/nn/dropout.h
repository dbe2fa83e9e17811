#pragma once

#include <optional>
#include <string_view>

#include "nn/packing.h"
#include "nn/tape.h"

namespace modex {

/// x: [tokens, width]. `place` names this use, so that two uses do not share a mask. The result
/// takes another `precision` in the same pass over memory.
at::Tensor dropout(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                   std::string_view place, std::optional<at::ScalarType> precision = {});
/// The same with a 32-bit key for each row, as int64.
at::Tensor dropout(const Tape& tape, const at::Tensor& x, const at::Tensor& keys,
                   std::string_view place, std::optional<at::ScalarType> precision = {});

}  // namespace modex
