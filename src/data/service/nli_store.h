#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "config/data.h"
#include "data/split.h"
#include "text/pair.h"

namespace modex {

/// Of one view.
struct NliSummary {
  PerSplit<int64_t> rows;
  /// Equal for two views that hold the same rows in the same order.
  std::string fingerprint;
  /// Whether modex made the variant's splits, rather than the source's authors.
  bool derived = false;
  /// By split, FILE:LINE of the first row that has no signature. Empty if all have one.
  std::vector<std::string> first_unsigned;

  static auto fields(auto& self) {
    return std::tie(self.rows, self.fingerprint, self.derived, self.first_unsigned);
  }
};

/// An HDF5 store of sentence pairs, opened to read one variant. Only its index is in memory. As
/// with Store, one thread at a time uses all the stores of a process.
class NliStore {
 public:
  using View = NliView;

  /// Rows are numbered within the view. Throws an InputError if the store lacks the variant.
  explicit NliStore(const std::filesystem::path& path, const NliView& view = {});
  ~NliStore();

  const NliSummary& summary() const;
  /// The given distinct rows, in the given order.
  std::vector<Pair> read(Split split, std::span<const int64_t> rows) const;
  void for_each(Split split, const std::function<void(const Pair&)>& visit) const;

 private:
  class File;
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
};

}  // namespace modex
