#include "data/service/nli_store.h"

#include <algorithm>
#include <numeric>

#include "core/files.h"
#include "core/format.h"
#include "core/hash.h"
#include "core/random.h"
#include "data/content.h"
#include "data/nli/catalog.h"
#include "data/service/matrix.h"
#include "data/service/nli_store_format.h"
#include "data/service/nlu_store.h"
#include "data/service/store_format.h"

namespace modex {
namespace {

using namespace pair_format;

template <typename T>
std::vector<T> read_whole(const HighFive::File& file, const std::string& name) {
  const HighFive::DataSet data = file.getDataSet(name);
  std::vector<T> values(data.getElementCount());
  if (!values.empty()) data.read_raw(values.data());
  return values;
}

NliCatalog catalog_in(const HighFive::File& file) {
  if (store_format::format_of(file) == store_format::kName) throw Error("it {}", kHoldsUtterances);
  store_format::check_format(file, store_format::kPairsName, store_format::kPairsVersion);
  const auto text = read_whole<uint8_t>(file, "catalog");
  return parse_catalog(std::string(text.begin(), text.end()));
}

template <typename Read>
auto opening(const fs::path& path, Read read) {
  open_input(path);  // It gives plainer reasons than HDF5 does.
  try {
    return read(store_format::open(path.string(), HighFive::File::ReadOnly));
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError("cannot read the store {}: {}", path.string(), error.what());
  }
}

Variant variant_in(const NliCatalog& catalog, Variant variant) {
  if (const std::string& absence = catalog.variants[variant].absence; !absence.empty())
    throw InputError("the data has no {} variant: {}", variant, absence);
  return variant;
}

}  // namespace

class NliStore::File {
 public:
  File(const HighFive::File& file, const NliView& view)
      : file_(file),
        catalog_(catalog_in(file)),
        text_(file.getDataSet("text")),
        index_(read_whole<uint64_t>(file, "rows")) {
    select(variant_in(catalog_, view.variant));
    if (view.train_rows > 0 && view.train_rows < std::ssize(rows_[Split::kTrain]))
      subsample(view.train_rows);
    for (const Split split : kSplits) {
      summary_.rows[split] = std::ssize(rows_[split]);
      summary_.first_unsigned.push_back(first_unsigned(split));
    }
  }

  const NliSummary& summary() const { return summary_; }

  std::vector<Pair> read(Split split, std::span<const int64_t> rows) const {
    std::vector<std::pair<uint64_t, size_t>> stored_and_place;
    stored_and_place.reserve(rows.size());
    for (size_t i = 0; i < rows.size(); ++i)
      stored_and_place.emplace_back(rows_[split].at(rows[i]), i);
    std::ranges::sort(stored_and_place);
    std::vector<store_format::Extent> extents;
    extents.reserve(rows.size());
    for (const auto& [row, place] : stored_and_place)
      extents.push_back({text_begin(row), cell(row, kHypothesisEnd)});
    const auto text = store_format::read_extents<uint8_t>(text_, extents, 1);

    std::vector<Pair> pairs(rows.size());
    const uint8_t* begin = text.data();
    for (const auto& [row, place] : stored_and_place) {
      const uint8_t* middle = begin + (cell(row, kPremiseEnd) - text_begin(row));
      const uint8_t* end = begin + (cell(row, kHypothesisEnd) - text_begin(row));
      pairs[place] = {{begin, middle},
                      {middle, end},
                      static_cast<Relation>(cell(row, kLabel)),
                      catalog_.signatures.at(cell(row, kSignature)),
                      catalog_.constructions.at(cell(row, kConstruction))};
      begin = end;
    }
    return pairs;
  }

 private:
  uint64_t cell(uint64_t row, PairColumn column) const {
    return index_.at((row * kPairColumns) + column);
  }
  uint64_t text_begin(uint64_t row) const { return row == 0 ? 0 : cell(row - 1, kHypothesisEnd); }

  void select(Variant number) {
    const auto views = read_whole<uint64_t>(file_, "views");
    size_t next = 0;
    for (size_t before = 0; before < number; ++before) {
      for (const int64_t rows : catalog_.variants[before].rows.values) next += rows;
    }
    const VariantEntry& entry = catalog_.variants[number];
    for (const Split split : kSplits) {
      for (int64_t i = 0; i < entry.rows[split]; ++i) rows_[split].push_back(views.at(next++));
    }
    check_index();
    summary_ = {.fingerprint = entry.fingerprint, .derived = entry.derived};
  }

  void check_index() const {
    const size_t text_size = text_.getElementCount();
    for (size_t row = 0; row < index_.size() / kPairColumns; ++row) {
      if (cell(row, kPremiseEnd) < text_begin(row) ||
          cell(row, kHypothesisEnd) < cell(row, kPremiseEnd) ||
          cell(row, kHypothesisEnd) > text_size || cell(row, kLabel) >= kRelationNames.size()) {
        throw Error("its index points outside the data");
      }
    }
  }

  // One fixed shuffle, so that a smaller sample is part of every larger one.
  void subsample(int count) {
    std::vector<uint64_t>& train = rows_[Split::kTrain];
    Random(0).fork("train_rows").shuffle(train);
    train.resize(count);
    std::ranges::sort(train);
    summary_.fingerprint = sha256(format_text("{} {}", summary_.fingerprint, count));
  }

  std::string first_unsigned(Split split) const {
    for (const uint64_t row : rows_[split]) {
      if (cell(row, kSignature) == 0)
        return format_text("{}:{}", catalog_.files.at(cell(row, kFile)), cell(row, kLine));
    }
    return "";
  }

  HighFive::File file_;
  NliCatalog catalog_;
  HighFive::DataSet text_;
  std::vector<uint64_t> index_;
  PerSplit<std::vector<uint64_t>> rows_;
  NliSummary summary_;
};

NliCatalog read_nli_catalog(const fs::path& store) { return opening(store, catalog_in); }

bool is_nli_store(const fs::path& path) {
  try {
    return is_hdf5(path) && !read_nli_catalog(path).fingerprint.empty();
  } catch (const InputError&) {
    return false;
  }
}

NliStore::NliStore(const fs::path& path, const NliView& view)
    : path_(path), file_(opening(path, [&](const HighFive::File& file) {
        return std::make_unique<File>(file, view);
      })) {}

NliStore::~NliStore() = default;

const NliSummary& NliStore::summary() const { return file_->summary(); }

std::vector<Pair> NliStore::read(Split split, std::span<const int64_t> rows) const {
  try {
    return file_->read(split, rows);
  } catch (const std::exception& error) {
    throw InputError("the store {} is damaged: {}", path_.string(), error.what());
  }
}

void NliStore::for_each(Split split, const std::function<void(const Pair&)>& visit) const {
  constexpr int64_t kBlock = 4096;
  for (int64_t begin = 0; begin < summary().rows[split]; begin += kBlock) {
    std::vector<int64_t> rows(std::min(kBlock, summary().rows[split] - begin));
    std::iota(rows.begin(), rows.end(), begin);
    for (const Pair& pair : read(split, rows)) visit(pair);
  }
}

}  // namespace modex
