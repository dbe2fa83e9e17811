#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/data.h"

namespace modex {

// The commands that make one model folder out of others. Only rank 0 runs them.

struct ComposeArguments {
  std::string base;
  std::vector<std::string> takes;
  std::vector<std::string> drops;
  std::string data;
  SourceOptions source;
  std::string out;
};
void run_compose(const ComposeArguments& arguments);

struct ExportArguments {
  std::string model;
  std::optional<std::string> domain;
  bool int8 = false;
  bool onnx = false;
  bool without_rules = false;
  std::string out;
};
void run_export(const ExportArguments& arguments);

struct GrowArguments {
  std::string model;
  std::vector<std::string> experts;
  std::string out;
};
void run_grow(const GrowArguments& arguments);

}  // namespace modex
