#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "config/data.h"
#include "data/service/schedule.h"
#include "data/split.h"
#include "text/domain.h"
#include "text/utterance.h"

namespace modex {

struct NluSummary {
  /// Those of the view. The labels are counted over the whole file.
  PerSplit<int64_t> rows;
  int64_t domains = 0;
  int64_t intents = 0;
  int64_t slots = 0;
  /// Equal for two stores that hold the same rows in the same order, and the same entity rules.
  std::string fingerprint;
  /// That of the view's trial. Empty without a timestep.
  std::vector<Addition> schedule;

  static auto fields(auto& self) {
    return std::tie(self.rows, self.domains, self.intents, self.slots, self.fingerprint,
                    self.schedule);
  }
};

/// Whether the file starts as HDF5 does. It does not call the library.
bool is_hdf5(const std::filesystem::path& path);

/// An HDF5 store, opened to read. Only its index is in memory. HDF5 may not be thread-safe, so one
/// thread at a time uses all the stores of a process.
class NluStore {
 public:
  using View = NluView;

  /// Rows are numbered within the view.
  explicit NluStore(const std::filesystem::path& path, NluView view = {});
  ~NluStore();

  const NluSummary& summary() const;
  MadeSplits made_splits(const std::string& domain) const;
  /// Of the domains that have any.
  RulesByDomain entity_rules() const;
  /// The rows of these domains, or all rows if none is named.
  std::vector<int64_t> rows_of(Split split, std::span<const std::string> domains) const;
  /// Of the domains that have any. It reads only the index.
  std::map<std::string, int64_t> rows_per_domain(Split split) const;
  /// The given distinct rows, in the given order.
  std::vector<Utterance> read(Split split, std::span<const int64_t> rows) const;
  /// The rows from `begin` up to `end`, or up to the split's end.
  std::vector<Utterance> read_range(Split split, int64_t begin, int64_t end) const;
  void for_each(Split split, const std::function<void(const Utterance&)>& visit) const;

 private:
  class File;
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
};

}  // namespace modex
