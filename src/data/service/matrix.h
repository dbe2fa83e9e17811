#pragma once

#include <array>
#include <highfive/highfive.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

// How both kinds of store write and read their datasets.
namespace modex::store_format {

// Training reads rows at random and HDF5 reads whole chunks, so they are small.
constexpr size_t kChunkBytes = 4096;
constexpr size_t kBufferBytes = size_t{1} << 20;

struct Checksums {
  static void apply(hid_t properties) { H5Pset_fletcher32(properties); }
};

/// A chunked, checksummed matrix that grows downwards.
template <typename T>
class GrowingMatrix {
 public:
  GrowingMatrix(HighFive::Group& group, const std::string& name, size_t columns)
      : columns_(columns) {
    HighFive::DataSetCreateProps properties;
    properties.add(HighFive::Chunking({kChunkBytes / sizeof(T) / columns, columns}));
    properties.add(Checksums{});
    data_ = group.createDataSet<T>(
        name, HighFive::DataSpace({0, columns}, {HighFive::DataSpace::UNLIMITED, columns}),
        properties);
  }

  template <typename Values = std::initializer_list<T>>
  void append(const Values& values) {
    buffer_.insert(buffer_.end(), values.begin(), values.end());
    if (buffer_.size() * sizeof(T) >= kBufferBytes) flush();
  }

  uint64_t rows() const { return written_ + (buffer_.size() / columns_); }

  void flush() {
    if (buffer_.empty()) return;
    data_.resize({rows(), columns_});
    data_.select({written_, 0}, {rows() - written_, columns_}).write_raw(buffer_.data());
    written_ = rows();
    buffer_.clear();
  }

 private:
  HighFive::DataSet data_;
  size_t columns_;
  size_t written_ = 0;
  std::vector<T> buffer_;
};

struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

// One call for each run of adjacent extents. HDF5 takes quadratic time to join them into one
// selection. In ascending order, extents that share a chunk find it in the cache.
template <typename T>
std::vector<T> read_extents(const HighFive::DataSet& data, std::span<const Extent> extents,
                            size_t columns) {
  size_t rows = 0;
  for (const auto& [begin, end] : extents) rows += end - begin;
  std::vector<T> values(rows * columns);
  const HighFive::DataType type = HighFive::create_datatype<T>();
  const HighFive::DataSpace in_file = data.getSpace();
  if (in_file.getNumberDimensions() != 2) throw std::out_of_range("a dataset is not a matrix");
  const HighFive::DataSpace in_memory({rows, columns});
  T* next = values.data();
  for (size_t i = 0; i < extents.size(); ++i) {
    const std::array<hsize_t, 2> start = {extents[i].begin, 0};
    while (i + 1 < extents.size() && extents[i + 1].begin == extents[i].end) ++i;
    const std::array<hsize_t, 2> size = {extents[i].end - start[0], columns};
    if (size[0] == 0) continue;
    if (H5Sselect_hyperslab(in_file.getId(), H5S_SELECT_SET, start.data(), nullptr, size.data(),
                            nullptr) < 0 ||
        H5Sset_extent_simple(in_memory.getId(), 2, size.data(), nullptr) < 0 ||
        H5Dread(data.getId(), type.getId(), in_memory.getId(), in_file.getId(), H5P_DEFAULT, next) <
            0) {
      HighFive::HDF5ErrMapper::ToException<HighFive::DataSetException>("Unable to read rows:");
    }
    next += size[0] * columns;
  }
  return values;
}

}  // namespace modex::store_format
