#include "support/files.h"

#include <ATen/ops/arange.h>

#include "core/hash.h"
#include "core/random.h"
#include "nn/safetensors.h"

namespace modex::files_test {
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

std::string header_of(const std::string& shape, const std::string& range = "[0,4]") {
  return R"({"x":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + range + "}}";
}

TEST_F(Safetensors, TakesAHeaderUpToItsLimitOfBytes) {
  std::string header = header_of("[1]");
  header.resize(size_t{16} << 20, ' ');
  EXPECT_EQ(error_for(header, 4), "(no InputError)");
  EXPECT_THAT(error_for(header + " ", 4), HasSubstr("the limit is 16777216"));
  folder.write("t", std::string(16, '\xff'));
  EXPECT_THAT(input_error_of([&] { SafetensorsReader(file).names(); }), HasSubstr("cut short"));
}

TEST_F(Safetensors, RefusesDeepNestingButNotBracketsInText) {
  EXPECT_THAT(error_for(header_of("[[1]]"), 4), HasSubstr("the limit of 3"));
  EXPECT_THAT(error_for(std::string(1'000'000, '['), 0), HasSubstr("the limit of 3"));
  const std::string remark = R"({"__metadata__":{"a":"\"[[[[","b":"\\","c":"{{{{"},)";
  EXPECT_EQ(error_for(remark + header_of("[1]").substr(1), 4), "(no InputError)");
}

TEST_F(Safetensors, TakesTensorsUpToTheirLimit) {
  const auto header_with = [](int tensors) {
    std::string header = "{";
    for (int i = 1; i < tensors; ++i)
      header += '"' + std::to_string(i) + R"(":{"dtype":"U8","shape":[0],"data_offsets":[0,0]},)";
    return header + header_of("[1]").substr(1);
  };
  EXPECT_EQ(error_for(header_with(65'536), 4), "(no InputError)");
  EXPECT_THAT(error_for(header_with(65'537), 4), HasSubstr("65537 tensors"));
}

TEST_F(Safetensors, RefusesImpossibleShapes) {
  for (const char* shape : {"[]", "[1,1,1,1,1,1,1,1]"})
    EXPECT_EQ(error_for(header_of(shape), 4), "(no InputError)") << shape;
  EXPECT_EQ(error_for(header_of("[0,1099511627776]", "[0,0]"), 0), "(no InputError)");
  EXPECT_THAT(error_for(header_of("[1,1,1,1,1,1,1,1,1]"), 4), HasSubstr("9 dimensions"));
  for (const char* shape : {"[0,1099511627777]", "[4294967296,4294967296]"})
    EXPECT_THAT(error_for(header_of(shape, "[0,0]"), 0), HasSubstr("2^40 elements")) << shape;
  for (const char* shape : {"[-1,-1]", "[1.5]", "[1e300]", "[true]", "1", "null"})
    EXPECT_THAT(error_for(header_of(shape), 4), HasSubstr("whole numbers")) << shape;
}

TEST_F(Safetensors, RefusesRangesThatDoNotTileTheData) {
  for (const char* range : {"[4,0]", "[4]", "[0,4,8]"})
    EXPECT_THAT(error_for(header_of("[1]", range), 4), HasSubstr("a start and an end")) << range;
  EXPECT_THAT(error_for(header_of("[1]"), 5), HasSubstr("5 bytes of tensors"));
  const auto with_other = [](const std::string& shape, const std::string& range) {
    return R"({"y":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + range + "}," +
           header_of("[1]").substr(1);
  };
  EXPECT_THAT(error_for(with_other("[1]", "[0,4]"), 4), HasSubstr("overlap"));
  // At once, though that tensor is never read.
  EXPECT_THAT(error_for(with_other("[2]", "[4,8]"), 8), HasSubstr("tensor 'y' does not fit"));
  EXPECT_THAT(error_for("[]", 0), HasSubstr("not a JSON object"));
}

}  // namespace
}  // namespace modex::files_test
