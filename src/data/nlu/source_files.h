#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/nlu/formats/readers.h"
#include "data/split.h"

namespace modex {

/// A file to read, or a folder of seq.in, seq.out and label, with what its path says.
struct SourceFile {
  std::filesystem::path path;
  /// From the source's folder, or else the file's name.
  std::string relative;
  /// Unknown for a file that was named by itself: it may be a pipe, so it is told when it is read.
  SourceFormat format = SourceFormat::kUnknown;
  bool in_folder = false;
  std::optional<Split> split;
  /// Its own name, or its folder's within the source, unless they are as generic as `nlu`.
  std::string name;
  /// The same for the folder that the source is, or is in.
  std::string outer_name;
  /// Equal for files whose paths differ only in the split.
  std::string family;

  /// The files whose bytes are read. Of a folder, they are seq.in, label and any seq.out.
  std::vector<std::filesystem::path> parts() const;
};

struct SourceListing {
  std::vector<SourceFile> files;
  /// Notes on what a folder holds besides.
  std::vector<std::string> passed_over;
};

/// Adds the source itself, or in name order what its folder and subfolders hold. If the folder's
/// own *.jsonl files are all MASSIVE's or SLURP's, it adds only those.
void list_source(const std::filesystem::path& source, const SourceOptions& options,
                 SourceListing& found);

/// The split that a word of the file's name stands for.
std::optional<Split> split_in_file_name(const std::filesystem::path& file);

}  // namespace modex
