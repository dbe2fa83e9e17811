#include "support/files.h"

#include <algorithm>
#include <cstdlib>

#include "core/json.h"
#include "core/log.h"
#include "data/nlu/annotation.h"

namespace modex {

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
  std::string name = fs::temp_directory_path() / "modex-test-XXXXXX";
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
