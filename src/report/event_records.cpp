#include "report/event_records.h"

#include <absl/crc/crc32c.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>

#include "core/error.h"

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

using google::protobuf::UnknownFieldSet;

std::string serialized(const UnknownFieldSet& message) {
  std::string bytes;
  if (!message.SerializeToString(&bytes)) throw Error("cannot encode a TensorBoard event");
  return bytes;
}

template <typename Unsigned>
std::string little_endian(Unsigned value) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string masked_crc(std::string_view bytes) {
  const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
  return little_endian(std::rotr(crc, 15) + 0xA282EAD8U);
}

std::string event_record(double wall_time, int64_t step, int field, const std::string& content) {
  UnknownFieldSet message;
  message.AddFixed64(kEventWallTime, std::bit_cast<uint64_t>(wall_time));
  message.AddVarint(kEventStep, step);
  message.AddLengthDelimited(field, content);
  const std::string event = serialized(message);
  const std::string length = little_endian<uint64_t>(event.size());
  return length + masked_crc(length) + event + masked_crc(event);
}

}  // namespace

std::string opening_record(double wall_time) {
  return event_record(wall_time, 0, kEventFileVersion, "brain.Event:2");
}

std::string scalars_record(double wall_time, int64_t step, const std::vector<Scalar>& scalars) {
  UnknownFieldSet summary;
  for (const auto& [tag, value] : scalars) {
    UnknownFieldSet entry;
    entry.AddLengthDelimited(kValueTag, tag);
    entry.AddFixed32(kValueSimple, std::bit_cast<uint32_t>(static_cast<float>(value)));
    summary.AddLengthDelimited(kSummaryValue, serialized(entry));
  }
  return event_record(wall_time, step, kEventSummary, serialized(summary));
}

}  // namespace modex::reporting
