#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/error.h"

// Messages between the ranks of one job, which all run the same build. Never used for files.
// A struct takes part by being trivially copyable or by offering `auto fields(auto& self)`, a
// static function that ties its members.
namespace modex::wire {

template <typename T>
concept Sequence = requires(T value) { value.resize(0); };

template <typename T>
void append(std::string& bytes, const T& value) {
  if constexpr (Sequence<T>) {
    append(bytes, uint64_t{value.size()});
    for (const auto& item : value) append(bytes, item);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    std::apply([&](const auto&... field) { (append(bytes, field), ...); }, T::fields(value));
  }
}

template <typename T>
void take(std::string_view& bytes, T& value) {
  if constexpr (Sequence<T>) {
    uint64_t size = 0;
    take(bytes, size);
    if (size > bytes.size()) throw Error("a message from another rank is cut short");
    value.resize(size);
    for (auto& item : value) take(bytes, item);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    if (sizeof value > bytes.size()) throw Error("a message from another rank is cut short");
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else {
    std::apply([&](auto&... field) { (take(bytes, field), ...); }, T::fields(value));
  }
}

template <typename T>
std::string encode(const T& value) {
  std::string bytes;
  append(bytes, value);
  return bytes;
}

template <typename T>
std::vector<std::string> encode_each(const std::vector<T>& values) {
  std::vector<std::string> messages;
  messages.reserve(values.size());
  for (const T& value : values) messages.push_back(encode(value));
  return messages;
}

template <typename T>
T decode(std::string_view bytes) {
  T value{};
  take(bytes, value);
  return value;
}

}  // namespace modex::wire
