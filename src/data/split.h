#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace modex {

enum class Split : uint8_t { kTrain, kDev, kTest };
constexpr std::array kSplits = {Split::kTrain, Split::kDev, Split::kTest};

template <typename T>
struct PerSplit {
  std::array<T, kSplits.size()> values{};
  T& operator[](Split split) { return values[static_cast<size_t>(split)]; }
  const T& operator[](Split split) const { return values[static_cast<size_t>(split)]; }
};

std::string split_name(Split split);
/// Also takes the usual other names of the dev split, in any case.
std::optional<Split> parse_split(std::string_view name);

/// The value of --split. Nothing for "all".
std::optional<Split> split_argument(const std::string& name);

}  // namespace modex
