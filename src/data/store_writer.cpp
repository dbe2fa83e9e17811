#include "data/store_writer.h"

#include <unordered_map>

#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "data/store_format.h"

namespace modex {
namespace {

using namespace store_format;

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

/// Numbers names in the order that they first appear.
struct Labels {
  std::vector<std::string> names;
  std::unordered_map<std::string, uint32_t> numbers;

  uint32_t number(const std::string& name) {
    const auto [entry, added] = numbers.try_emplace(name, names.size());
    if (added) names.push_back(name);
    return entry->second;
  }
};

struct TableWriter {
  explicit TableWriter(HighFive::Group group)
      : rows(group, "rows", kRowColumns),
        text(group, "text", 1),
        slots(group, "slots", kSlotColumns) {}

  GrowingMatrix<uint64_t> rows;
  GrowingMatrix<uint8_t> text;
  GrowingMatrix<int32_t> slots;
  Sha256 hash;
};

class Writer {
 public:
  explicit Writer(const fs::path& path) : file_(open(path.string(), HighFive::File::Truncate)) {
    for (const Split split : kSplits) {
      tables_[split] =
          std::make_unique<TableWriter>(file_.createGroup("splits/" + split_name(split)));
    }
  }

  void add(Split split, const Utterance& utterance) {
    TableWriter& table = *tables_[split];
    table.text.append(utterance.text);
    for (const auto& [name, range] : utterance.slots) {
      table.slots.append({static_cast<int32_t>(slots_.number(name)), range.begin, range.end});
    }
    table.rows.append({table.text.rows(), table.slots.rows(), domains_.number(utterance.domain),
                       intents_.number(utterance.intent)});
    table.hash.update(canonical_form(utterance));
  }

  void finish() {
    std::string digests;
    for (const auto& table : tables_.values) {
      table->rows.flush();
      table->text.flush();
      table->slots.flush();
      digests += table->hash.finish();
    }
    file_.createDataSet("labels/domains", domains_.names);
    file_.createDataSet("labels/intents", intents_.names);
    file_.createDataSet("labels/slots", slots_.names);
    file_.createAttribute("format", std::string(kName));
    file_.createAttribute("version", kVersion);
    file_.createAttribute("fingerprint", sha256(digests));
    file_.flush();
  }

 private:
  HighFive::File file_;
  PerSplit<std::unique_ptr<TableWriter>> tables_;
  Labels domains_;
  Labels intents_;
  Labels slots_;
};

}  // namespace

void write_store(const fs::path& path, const std::function<void(const RowSink&)>& fill) {
  StagedFile staged(path);
  try {
    Writer writer(staged.path());
    fill([&](Split split, const Utterance& utterance) { writer.add(split, utterance); });
    writer.finish();
  } catch (const HighFive::Exception& error) {
    throw Error("cannot write {}: {}", path.string(), error.what());
  }
  staged.commit();
}

}  // namespace modex
