#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "core/files.h"

namespace modex {

/// Reads one tensor at a time, so that a rank pays only for the tensors it holds.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(fs::path path);

  std::vector<std::string> names() const;
  /// Copies a tensor into `target`, whose shape it must have. Both are int8, or neither.
  void read_into(const std::string& name, const at::Tensor& target);
  /// A floating-point tensor as fp32 on the CPU.
  at::Tensor read(const std::string& name);

 private:
  struct Entry {
    std::string dtype;
    std::vector<int64_t> shape;
    uint64_t begin = 0;
    uint64_t end = 0;
  };

  void read_header();
  const Entry& entry(const std::string& name) const;
  at::ScalarType checked_type(const std::string& name, bool int8) const;

  fs::path path_;
  std::ifstream file_;
  uint64_t data_start_ = 0;
  std::map<std::string, Entry> entries_;
};

/// Writes the tensors as fp32 unless they are int8, atomically, and returns the file's SHA-256.
std::string write_safetensors(const fs::path& path,
                              const std::map<std::string, at::Tensor>& tensors);

}  // namespace modex
