#include "support/files.h"

#include <ATen/ops/arange.h>

#include "core/hash.h"
#include "core/random.h"
#include "core/safetensors.h"

namespace modex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(StagedFile, LeavesTheOldFileUntilCommitted) {
  const TemporaryFolder folder;
  const fs::path file = folder.write("a", "old");
  StagedFile(file).write("abandoned");
  EXPECT_EQ(read_file(file), "old");
  EXPECT_THAT(files_in(folder.path()), ElementsAre("a"));
  write_file(file, "new");
  EXPECT_EQ(read_file(file), "new");
}

TEST(StagedFile, ClearsAwayWhatAKilledProcessLeftLongAgo) {
  const TemporaryFolder folder;
  for (const char* name : {".modex-1.partial", "mine.partial"}) {
    fs::last_write_time(folder.write(name, ""),
                        fs::file_time_type::clock::now() - std::chrono::hours(48));
  }
  folder.write(".modex-2.partial", "");
  folder.write("a", "");
  EXPECT_THAT(files_in(folder.path()), ElementsAre(".modex-2.partial", "a", "mine.partial"));
}

TEST(ReplaceFolder, WorksWithAndWithoutAnOldOne) {
  const TemporaryFolder folder;
  for (const std::string name : {"first", "second"}) {
    folder.write("staged/" + name, "");
    replace_folder(folder / "staged", folder / "target");
    EXPECT_THAT(files_in(folder.path()), ElementsAre("target/" + name));
  }
}

TEST(EscapeFileName, KeepsNamesApartAndHarmless) {
  EXPECT_EQ(escape_file_name("smart_home-2"), "smart_home-2");
  EXPECT_EQ(escape_file_name("../A %"), "%2E%2E%2F%41%20%25");
  const std::string long_name(300, 'a');
  EXPECT_LT(escape_file_name(long_name).size(), 200);
  EXPECT_NE(escape_file_name(long_name), escape_file_name(long_name + "b"));
}

TEST(Hashing, GivesThePublishedValues) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(Random(0).next(), 0xe220a8397b1dcdafU);
}

class Safetensors : public testing::Test {
 protected:
  std::string error_for(const std::string& header, size_t data_bytes) const {
    const uint64_t length = header.size();
    folder.write("t", std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
                          std::string(data_bytes, '\0'));
    return input_error_of([&] { SafetensorsReader(file).read("x"); });
  }

  TemporaryFolder folder;
  fs::path file = folder / "t";
};

TEST_F(Safetensors, RoundTrips) {
  const at::Tensor tensor = at::arange(6, at::kFloat).view({2, 3}).t();
  const std::string checksum = write_safetensors(file, {{"x", tensor}});
  EXPECT_EQ(checksum, sha256_of_file(file));
  SafetensorsReader reader(file);
  EXPECT_TRUE(reader.read("x").equal(tensor));
  EXPECT_THAT(input_error_of([&] { reader.read_into("x", tensor.t()); }),
              HasSubstr("has shape [3,2], but the model needs [2,3]"));
}

TEST_F(Safetensors, RoundTripsSeveralBlocksAndAnUnevenEnd) {
  const at::Tensor first = at::arange(1'500'001, at::kFloat);
  const at::Tensor second = at::arange(1'000'003, at::kFloat).neg();
  const std::string checksum = write_safetensors(file, {{"a", first}, {"b", second}});
  EXPECT_EQ(checksum, sha256_of_file(file));
  EXPECT_TRUE(SafetensorsReader(file).read("a").equal(first));
  EXPECT_TRUE(SafetensorsReader(file).read("b").equal(second));
}

TEST_F(Safetensors, RefusesDamage) {
  const std::string good = R"({"x":{"dtype":"F16","shape":[4],"data_offsets":[0,8]}})";
  EXPECT_EQ(error_for(good, 8), "(no InputError)");
  EXPECT_THAT(error_for(good, 7), HasSubstr("is damaged"));
  EXPECT_THAT(error_for("{nonsense", 0), HasSubstr("damaged header"));
  EXPECT_THAT(error_for(R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}})", 8),
              HasSubstr("gaps"));
  EXPECT_THAT(
      error_for(R"({"x":{"dtype":"F32","shape":[4611686018427387906],"data_offsets":[0,8]}})", 8),
      HasSubstr("does not fit"));
  EXPECT_THAT(error_for(R"({"x":{"dtype":"I64","shape":[1],"data_offsets":[0,8]}})", 8),
              HasSubstr("has type I64"));
}

}  // namespace
}  // namespace modex
