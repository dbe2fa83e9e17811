#pragma once

#include <highfive/highfive.hpp>
#include <span>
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

// One HDF5 call for all extents, which must be in ascending order.
template <typename T>
std::vector<T> read_extents(const HighFive::DataSet& data, std::span<const Extent> extents,
                            size_t columns) {
  HighFive::HyperSlab selection;
  size_t rows = 0;
  for (size_t i = 0; i < extents.size(); ++i) {
    const size_t begin = extents[i].begin;
    while (i + 1 < extents.size() && extents[i + 1].begin == extents[i].end) ++i;
    if (extents[i].end == begin) continue;
    selection |= HighFive::RegularHyperSlab({begin, 0}, {extents[i].end - begin, columns});
    rows += extents[i].end - begin;
  }
  std::vector<T> values(rows * columns);
  if (rows > 0) data.select(selection).read_raw(values.data());
  return values;
}

}  // namespace modex::store_format
