#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "config/run.h"
#include "core/json.h"

namespace modex {

/// A file of a later release, which must not be taken for a damaged one.
class NewerFormat : public InputError {
 public:
  using InputError::InputError;
};

/// Throws unless `json`, read from `file`, is of this format and at most this version.
void check_format(const Json& json, const std::filesystem::path& file, const std::string& format,
                  int version);

/// A model's training rows, which its owner may delete.
constexpr const char* kSamplesFile = "samples.json";

/// SHA-256 by path within a folder.
using Checksums = std::map<std::string, std::string>;

/// Throws an InputError unless `file` is listed and unchanged. Whatever reads a model's file calls
/// this first, so what the process writes afterwards also inherits the file's permissions here.
void verify_file(const Checksums& checksums, const std::filesystem::path& folder,
                 const std::string& file);

/// A model folder's manifest.json.
struct Manifest {
  static constexpr int kVersion = 5;
  static constexpr const char* kFile = "manifest.json";

  /// The training step that the weights are of. 0 if it is not known.
  int64_t step = 0;
  /// What the model is, in its own terms.
  Json model;
  /// Of every other file of the model.
  Checksums files;

  static std::filesystem::path path_in(const std::filesystem::path& folder) {
    return folder / kFile;
  }
  TaskKind task() const { return model.value("task", TaskKind::kNlu); }
  bool is_int8() const { return model.value("int8", false); }

  static Manifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

/// Throws an InputError if a model that is to be trained or converted has 8-bit weights.
void check_not_int8(const std::filesystem::path& folder);

}  // namespace modex
