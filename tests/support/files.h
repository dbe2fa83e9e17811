#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/files.h"
#include "core/format.h"

namespace modex {

fs::path source_folder();
fs::path build_folder();
fs::path mpirun_program();
/// What tests/reference/ wrote.
inline fs::path reference_folder() { return build_folder() / "reference"; }
/// The real corpora, which a machine may lack.
fs::path real_data_folder();
/// Whether a test of this corpus has to be skipped. Under MODEX_DATA_REQUIRED=1 that fails it.
bool lacks_real_data(const fs::path& corpus);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }
  fs::path write(const std::string& name, std::string_view content) const;

 private:
  fs::path path_;
};

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Every file under a folder, by relative path and in order.
std::vector<std::string> files_in(const fs::path& folder);

/// Changes one bit at `offset`, which counts from the end if negative.
void flip_bit(const fs::path& file, int64_t offset);

/// A row of the MASSIVE layout, with its line end.
std::string massive_row(const std::string& annotation, const std::string& domain = "alarm",
                        const std::string& intent = "set", const std::string& partition = "train");

/// The message of the InputError that `action` throws, or a remark that it threw none.
template <typename Action>
std::string input_error_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(no InputError)";
}

}  // namespace modex
