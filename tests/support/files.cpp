#include "support/files.h"

#include <algorithm>
#include <cstdlib>

#include "core/json.h"
#include "core/log.h"
#include "core/quick_exit.h"
#include "data/nlu/annotation.h"

namespace modex {
namespace {

// Every test is a process of its own.
[[gnu::constructor]] void end_quickly() { skip_library_teardown(); }

// In memory if there is room, since syncing a disk takes up to half of a test's time.
fs::path scratch_root() {
  constexpr uintmax_t kEnoughBytes = uintmax_t{8} << 30;
  std::error_code absent;
  const fs::space_info memory = fs::space("/dev/shm", absent);
  if (environment("TMPDIR") || absent || memory.available < kEnoughBytes)
    return fs::temp_directory_path();
  return "/dev/shm";
}

}  // namespace

// A bundle runs the tests far from where they were built.
fs::path source_folder() { return environment("MODEX_TEST_SOURCE").value_or(MODEX_SOURCE); }
fs::path build_folder() { return environment("MODEX_TEST_BUILD").value_or(MODEX_BUILD); }
fs::path mpirun_program() { return environment("MODEX_TEST_MPIRUN").value_or(MODEX_MPIRUN); }

fs::path real_data_folder() {
  return environment("MODEX_DATA").value_or(source_folder() / "../shared/data");
}

bool lacks_real_data(const fs::path& corpus) {
  if (fs::exists(corpus)) return false;
  EXPECT_NE(environment("MODEX_DATA_REQUIRED"), "1") << "there is no " << corpus;
  return true;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = scratch_root() / "modex-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr)
    throw Error("cannot make {}: {}", name, system_error_text());
  path_ = fs::canonical(name);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, std::string_view content) const {
  write_file(path_ / name, content);
  return path_ / name;
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), before_(environment(name)) {
  ::setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    ::setenv(name_, before_->c_str(), 1);
  } else {
    ::unsetenv(name_);
  }
}

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  if (!fs::exists(folder)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

void flip_bit(const fs::path& file, int64_t offset) {
  std::string bytes = read_file(file);
  bytes.at(offset < 0 ? std::ssize(bytes) + offset : offset) ^= 1;
  std::ofstream(file, std::ios::binary) << bytes;  // In place, so that hard links see it.
}

std::string massive_row(const std::string& annotation, const std::string& domain,
                        const std::string& intent, const std::string& partition) {
  return Json{{"partition", partition},
              {"scenario", domain},
              {"intent", intent},
              {"utt", parse_annotation(annotation).text},
              {"annot_utt", annotation}}
             .dump() +
         "\n";
}

}  // namespace modex
