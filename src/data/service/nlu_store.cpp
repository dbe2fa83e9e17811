#include "data/service/nlu_store.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/limits.h"
#include "data/content.h"
#include "data/service/matrix.h"
#include "data/service/store_format.h"
#include "text/entity_json.h"
#include "text/unicode.h"

namespace modex {
namespace {

using namespace store_format;

/// One split's datasets, with the index in memory.
class Table {
 public:
  explicit Table(const HighFive::Group& group)
      : text_(group.getDataSet("text")), slots_(group.getDataSet("slots")) {
    const HighFive::DataSet rows = group.getDataSet("rows");
    index_.resize(rows.getElementCount());
    if (!index_.empty()) rows.read_raw(index_.data());
    check_ascending(kTextEnd, text_.getElementCount());
    check_ascending(kSlotsEnd, slots_.getElementCount() / kSlotColumns);
  }

  /// Hides the other rows, and numbers these from 0.
  void keep(std::vector<int64_t> rows) { kept_ = std::move(rows); }

  int64_t size() const { return kept_ ? std::ssize(*kept_) : std::ssize(index_) / kRowColumns; }
  size_t cell(int64_t row, RowColumn column) const { return stored_cell(stored(row), column); }
  Extent extent(int64_t row, RowColumn end) const {
    return {stored(row) == 0 ? 0 : stored_cell(stored(row) - 1, end), cell(row, end)};
  }
  const HighFive::DataSet& text() const { return text_; }
  const HighFive::DataSet& slots() const { return slots_; }

 private:
  int64_t stored(int64_t row) const { return kept_ ? kept_->at(row) : row; }
  size_t stored_cell(int64_t row, RowColumn column) const {
    return index_.at((row * kRowColumns) + column);
  }
  void check_ascending(RowColumn column, size_t total) const {
    for (int64_t row = 0; row < size(); ++row) {
      const auto [begin, end] = extent(row, column);
      if (end < begin || end > total) throw std::out_of_range("its index points outside the data");
    }
  }

  HighFive::DataSet text_;
  HighFive::DataSet slots_;
  std::vector<uint64_t> index_;
  std::optional<std::vector<int64_t>> kept_;
};

void check_slots(const Utterance& utterance) {
  const auto length = std::ssize(decode_utf8(utterance.text));
  int32_t covered = 0;
  for (const auto& [name, range] : utterance.slots) {
    if (range.begin < covered || range.end <= range.begin || range.end > length) {
      throw std::out_of_range("a slot lies outside its text");
    }
    covered = range.end;
  }
}

}  // namespace

class NluStore::File {
 public:
  explicit File(const fs::path& path) : file_(open(path.string(), HighFive::File::ReadOnly)) {
    if (format_of(file_) == kPairsName) throw Error("it {}", kHoldsPairs);
    check_format(file_, kName, kVersion);
    domains_ = read_labels("domains");
    intents_ = read_labels("intents");
    slots_ = read_labels("slots");
    if (file_.exist("made_splits")) file_.getDataSet("made_splits").read(made_splits_);
    summary_ = {.domains = std::ssize(domains_),
                .intents = std::ssize(intents_),
                .slots = std::ssize(slots_),
                .fingerprint = file_.getAttribute("fingerprint").read<std::string>()};
    for (const Split split : kSplits) {
      tables_[split] = std::make_unique<Table>(file_.getGroup("splits/" + split_name(split)));
      summary_.rows[split] = tables_[split]->size();
    }
  }

  const NluSummary& summary() const { return summary_; }

  MadeSplits made_splits(const std::string& domain) const {
    const size_t row = std::ranges::find(domains_, domain) - domains_.begin();
    if (row >= made_splits_.size()) return {};
    const auto& cells = made_splits_[row];
    return {cells[kSeed], cells[kMadeDev] != 0, cells[kMadeTest] != 0};
  }

  RulesByDomain entity_rules() const {
    if (!file_.exist("entity_rules")) return {};
    const HighFive::DataSet data = file_.getDataSet("entity_rules");
    const Extent whole{0, data.getElementCount()};
    const std::vector<uint8_t> bytes = read_extents<uint8_t>(data, {&whole, 1}, 1);
    const std::string text(bytes.begin(), bytes.end());
    check_json_shape(text, kDeepestRow, kMostRowFields);
    const Json json = Json::parse(text);
    RulesByDomain rules;
    for (const auto& [domain, own] : json.items()) rules[domain] = rules_from_json(own);
    return rules;
  }

  template <typename Wanted>
  std::vector<int64_t> rows_where(Split split, Wanted wanted) const {
    const Table& table = *tables_[split];
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < table.size(); ++row) {
      const size_t domain = table.cell(row, kDomain);
      const size_t intent = table.cell(row, kIntent);
      if (domain >= domains_.size() || intent >= intents_.size())
        throw InputError("the store {} is damaged: a row's label is not listed", file_.getName());
      if (wanted(domains_[domain], intents_[intent])) rows.push_back(row);
    }
    return rows;
  }

  void restrict_to(NluView view) {
    IntentsByDomain trained;
    rows_where(Split::kTrain, [&](const std::string& domain, const std::string& intent) {
      trained[domain].insert(intent);
      return false;
    });
    summary_.schedule = draw_schedule(trained, view.trial);
    const Timestep timestep(summary_.schedule, view.timestep);
    for (const Split split : kSplits) {
      tables_[split]->keep(rows_where(split, std::bind_front(&Timestep::has, &timestep)));
      summary_.rows[split] = tables_[split]->size();
    }
    if (view.timestep == NluView::kLastTimestep) return;
    summary_.fingerprint =
        sha256(format_text("{} {} {}", summary_.fingerprint, view.trial, view.timestep));
  }

  std::vector<Utterance> read(Split split, std::span<const int64_t> rows) const {
    const Table& table = *tables_[split];
    std::vector<size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return rows[i]; });
    std::vector<Extent> text_extents;
    std::vector<Extent> slot_extents;
    for (const size_t i : order) {
      text_extents.push_back(table.extent(rows[i], kTextEnd));
      slot_extents.push_back(table.extent(rows[i], kSlotsEnd));
    }
    const auto text = read_extents<uint8_t>(table.text(), text_extents, 1);
    const auto slots = read_extents<int32_t>(table.slots(), slot_extents, kSlotColumns);

    std::vector<Utterance> utterances(rows.size());
    const uint8_t* next_text = text.data();
    const int32_t* next_slot = slots.data();
    for (size_t k = 0; k < order.size(); ++k) {
      Utterance& utterance = utterances[order[k]];
      const uint8_t* text_end = next_text + (text_extents[k].end - text_extents[k].begin);
      utterance.text.assign(std::exchange(next_text, text_end), text_end);
      utterance.domain = domains_.at(table.cell(rows[order[k]], kDomain));
      utterance.intent = intents_.at(table.cell(rows[order[k]], kIntent));
      for (size_t s = slot_extents[k].begin; s < slot_extents[k].end;
           ++s, next_slot += kSlotColumns) {
        utterance.slots.push_back(
            {slots_.at(next_slot[kSlot]), {next_slot[kBegin], next_slot[kEnd]}});
      }
      check_slots(utterance);
    }
    return utterances;
  }

 private:
  std::vector<std::string> read_labels(const std::string& kind) const {
    const HighFive::DataSet names = file_.getDataSet("labels/" + kind);
    if (names.getElementCount() == 0) return {};  // HighFive cannot read an empty list of strings.
    return names.read<std::vector<std::string>>();
  }

  HighFive::File file_;
  std::vector<std::string> domains_;
  std::vector<std::string> intents_;
  std::vector<std::string> slots_;
  std::vector<std::array<int32_t, kMadeColumns>> made_splits_;
  PerSplit<std::unique_ptr<Table>> tables_;
  NluSummary summary_;
};

bool is_hdf5(const fs::path& path) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(kSignature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kSignature;
}

NluStore::NluStore(const fs::path& path, NluView view) : path_(path) {
  open_input(path);  // It gives plainer reasons than HDF5 does.
  try {
    file_ = std::make_unique<File>(path);
  } catch (const std::exception& error) {
    throw InputError("cannot read the store {}: {}", path.string(), error.what());
  }
  if (view.timestep != NluView::kAllRows) file_->restrict_to(view);
}

NluStore::~NluStore() = default;

std::vector<int64_t> NluStore::rows_of(Split split, std::span<const std::string> domains) const {
  const std::set<std::string> named(domains.begin(), domains.end());
  return file_->rows_where(split, [&](const std::string& domain, const std::string& /*intent*/) {
    return named.empty() || named.contains(domain);
  });
}

std::map<std::string, int64_t> NluStore::rows_per_domain(Split split) const {
  std::map<std::string, int64_t> counts;
  file_->rows_where(split, [&](const std::string& domain, const std::string& /*intent*/) {
    ++counts[domain];
    return false;
  });
  return counts;
}

const NluSummary& NluStore::summary() const { return file_->summary(); }

MadeSplits NluStore::made_splits(const std::string& domain) const {
  return file_->made_splits(domain);
}

RulesByDomain NluStore::entity_rules() const {
  try {
    return file_->entity_rules();
  } catch (const std::exception& error) {
    throw InputError("the store {} is damaged: {}", path_.string(), error.what());
  }
}

std::vector<Utterance> NluStore::read(Split split, std::span<const int64_t> rows) const {
  try {
    return file_->read(split, rows);
  } catch (const std::exception& error) {
    throw InputError("the store {} is damaged: {}", path_.string(), error.what());
  }
}

std::vector<Utterance> NluStore::read_range(Split split, int64_t begin, int64_t end) const {
  std::vector<int64_t> rows(std::max<int64_t>(0, std::min(end, summary().rows[split]) - begin));
  std::iota(rows.begin(), rows.end(), begin);
  return read(split, rows);
}

void NluStore::for_each(Split split, const std::function<void(const Utterance&)>& visit) const {
  constexpr int64_t kBlock = 4096;
  for (int64_t begin = 0; begin < summary().rows[split]; begin += kBlock) {
    for (const Utterance& utterance : read_range(split, begin, begin + kBlock)) visit(utterance);
  }
}

}  // namespace modex
