#include "report/event_records.h"

#include <array>
#include <bit>

namespace modex::reporting {

namespace {

// Field numbers, from TensorFlow's event.proto and summary.proto.
constexpr int kEventWallTime = 1;
constexpr int kEventStep = 2;
constexpr int kEventFileVersion = 3;
constexpr int kEventSummary = 5;
constexpr int kSummaryValue = 1;
constexpr int kValueTag = 1;
constexpr int kValueSimple = 2;

enum class Wire : char { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

template <typename Unsigned>
std::string little_endian(Unsigned value) {
  std::string bytes;
  for (size_t byte = 0; byte < sizeof value; ++byte) bytes += static_cast<char>(value >> 8 * byte);
  return bytes;
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string key(int field, Wire wire) { return varint(field << 3 | static_cast<int>(wire)); }

std::string bytes_field(int field, const std::string& bytes) {
  return key(field, Wire::kBytes) + varint(bytes.size()) + bytes;
}

std::string masked_crc(std::string_view bytes) {
  return little_endian(std::rotr(crc32c(bytes), 15) + 0xA282EAD8U);
}

std::string event_record(double wall_time, int64_t step, const std::string& content) {
  const std::string event = key(kEventWallTime, Wire::kFixed64) +
                            little_endian(std::bit_cast<uint64_t>(wall_time)) +
                            key(kEventStep, Wire::kVarint) + varint(step) + content;
  const std::string length = little_endian<uint64_t>(event.size());
  return length + masked_crc(length) + event + masked_crc(event);
}

}  // namespace

std::string opening_record(double wall_time) {
  return event_record(wall_time, 0, bytes_field(kEventFileVersion, "brain.Event:2"));
}

std::string scalars_record(double wall_time, int64_t step, const std::vector<Scalar>& scalars) {
  std::string summary;
  for (const auto& [tag, value] : scalars) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    summary +=
        bytes_field(kSummaryValue, bytes_field(kValueTag, tag) + key(kValueSimple, Wire::kFixed32) +
                                       little_endian(bits));
  }
  return event_record(wall_time, step, bytes_field(kEventSummary, summary));
}

uint32_t crc32c(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78U;
      table[byte] = crc;
    }
    return table;
  }();
  uint32_t crc = ~0U;
  for (const char byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ byte) & 0xFF];
  return ~crc;
}

}  // namespace modex::reporting
