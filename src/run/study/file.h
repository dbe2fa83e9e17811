#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace modex {

/// A value for a config key, which is valid for that key taken alone.
struct Assignment {
  std::string key;
  std::string value;
  /// `key=value` with a path as the file has it, so that a label holds wherever the file is.
  std::string label;
  /// FILE:LINE
  std::string where;

  std::string text() const { return key + "=" + value; }
};
using Assignments = std::vector<Assignment>;

/// The values that one key takes in turn. There is at least one.
using Axis = std::vector<Assignment>;

struct StudyVariant {
  std::string name;
  Assignments settings;
  std::string where;
  /// What it tunes besides the study's own axes.
  std::vector<Axis> tune;
  /// For some keys of the grid, the values that it runs at.
  std::vector<Axis> only;
};

/// A study's YAML file, as docs/studies.md describes it. What it leaves out is empty.
struct StudyFile {
  std::filesystem::path path;
  std::filesystem::path base;
  Assignments set;
  std::vector<StudyVariant> variants;
  std::vector<Axis> grid;
  std::vector<Axis> tune;
  Assignments seeds;
  Assignments trials;
  Assignments timesteps;
  Assignments update;

  /// The grid without the values that the variant leaves out.
  std::vector<Axis> grid_of(const StudyVariant& variant) const;
  /// The variant's own axes, then the study's.
  std::vector<Axis> tune_of(const StudyVariant& variant) const;
};

/// Checks each entry by itself, and throws an InputError with the line of a bad one.
StudyFile read_study_file(const std::filesystem::path& file);

}  // namespace modex
