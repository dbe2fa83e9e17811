#include "report/tensorboard.h"

#include <array>
#include <cstring>
#include <map>

#include "report/event_records.h"
#include "report/metrics_log.h"
#include "support/files.h"

namespace modex::tensorboard_test {
namespace {

using testing::ElementsAre;
using testing::Pair;

/// Bit by bit, apart from the library that the writer uses.
uint32_t crc32c(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82F63B78U);
  }
  return ~crc;
}

std::string take(std::string& bytes, size_t count) {
  std::string first = bytes.substr(0, count);
  bytes.erase(0, count);
  return first;
}

template <typename Number>
Number number_in(const std::string& bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

uint64_t take_varint(std::string& bytes) {
  const auto byte = number_in<uint8_t>(take(bytes, 1));
  return byte < 128 ? byte : byte - 128 + 128 * take_varint(bytes);
}

/// A protocol buffer's fields by number, with integers in decimal.
std::map<uint64_t, std::vector<std::string>> fields_of(std::string message) {
  std::map<uint64_t, std::vector<std::string>> fields;
  while (!message.empty()) {
    const uint64_t key = take_varint(message);
    const uint64_t wire = key % 8;
    const uint64_t number = wire == 1 ? 8 : wire == 5 ? 4 : take_varint(message);
    fields[key / 8].push_back(wire == 0 ? std::to_string(number) : take(message, number));
  }
  return fields;
}

std::string take_checked(std::string& bytes, size_t count) {
  std::string data = take(bytes, count);
  const uint32_t crc = crc32c(data);
  EXPECT_EQ(number_in<uint32_t>(take(bytes, 4)), (crc >> 15 | crc << 17) + 0xa282ead8U);
  return data;
}

/// The steps and values of each tag.
std::map<std::string, std::vector<std::pair<int, float>>> scalars_in(const fs::path& file) {
  std::map<std::string, std::vector<std::pair<int, float>>> scalars;
  std::string bytes = read_file(file);
  for (bool first = true; !bytes.empty(); first = false) {
    const auto length = number_in<uint64_t>(take_checked(bytes, 8));
    auto event = fields_of(take_checked(bytes, length));
    EXPECT_EQ(first, event[3] == std::vector<std::string>{"brain.Event:2"});
    if (event[5].empty()) continue;
    auto summary = fields_of(event[5].front());
    for (const std::string& value : summary[1]) {
      auto fields = fields_of(value);
      scalars[fields[1].at(0)].emplace_back(std::stoi(event[2].at(0)),
                                            number_in<float>(fields[2].at(0)));
    }
  }
  return scalars;
}

/// A job whose epochs have one step each, from step 127 on, so that some steps take two bytes.
void run_job(const TemporaryFolder& run, int epochs_done, int last_epoch, double loss) {
  constexpr int kOffset = 126;
  MetricsLog metrics(run / "metrics.jsonl");
  TensorBoardLog events(run / "tensorboard", run / "metrics.jsonl");
  const std::array<Reporter*, 2> reporters = {&metrics, &events};
  const std::array<Scores::Metric, 1> measures = {{{"reward", -loss}}};
  for (Reporter* reporter : reporters) reporter->on_start(kOffset + epochs_done, epochs_done);
  for (int epoch = epochs_done + 1; epoch <= last_epoch; ++epoch) {
    for (Reporter* reporter : reporters) {
      reporter->on_step(
          {.step = kOffset + epoch, .epoch = epoch, .loss = loss, .measures = measures});
      reporter->on_epoch({kOffset + epoch, epoch, Scores{9, {{"exact_match", 1 / loss}}}});
    }
  }
}

TEST(TensorBoard, ChecksumsMatchThePublishedVectors) {
  EXPECT_EQ(crc32c("123456789"), 0xE3069283U);
  EXPECT_EQ(crc32c(std::string(32, '\x00')), 0x8A9136AAU);
  EXPECT_EQ(crc32c(std::string(32, '\xFF')), 0x62A8AB43U);
}

TEST(TensorBoard, HoldsEachStepOnceAfterAResume) {
  const TemporaryFolder run;
  run_job(run, 0, 3, 4.0);
  run_job(run, 2, 4, 2.0);
  const std::vector<std::string> files = files_in(run / "tensorboard");
  ASSERT_THAT(files, ElementsAre(testing::StartsWith("events.out.tfevents.")));
  auto scalars = scalars_in(run / "tensorboard" / files.front());
  EXPECT_THAT(scalars["train/loss"],
              ElementsAre(Pair(127, 4.0F), Pair(128, 4.0F), Pair(129, 2.0F), Pair(130, 2.0F)));
  EXPECT_THAT(scalars["train/reward"],
              ElementsAre(Pair(127, -4.0F), Pair(128, -4.0F), Pair(129, -2.0F), Pair(130, -2.0F)));
  EXPECT_THAT(scalars["dev/exact_match"],
              ElementsAre(Pair(127, 0.25F), Pair(128, 0.25F), Pair(129, 0.5F), Pair(130, 0.5F)));
}

TEST(TensorBoard, AFolderThatCannotBeWrittenDoesNotStopTheRun) {
  const TemporaryFolder run;
  run.write("tensorboard", "a file in its way");
  EXPECT_NO_THROW(run_job(run, 0, 2, 1.0));
}

}  // namespace
}  // namespace modex::tensorboard_test
