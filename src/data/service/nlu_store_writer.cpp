#include "data/service/nlu_store_writer.h"

#include "core/error.h"
#include "core/files.h"
#include "core/hash.h"
#include "data/labels.h"
#include "data/service/matrix.h"
#include "data/service/store_format.h"
#include "text/entity_json.h"
#include "text/slot_label.h"

namespace modex {
namespace {

using namespace store_format;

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

  void write_made_splits(const std::map<std::string, MadeSplits>& records) {
    std::vector<std::array<int32_t, kMadeColumns>> rows;
    for (const std::string& domain : domains_.names) {
      const MadeSplits made = records.contains(domain) ? records.at(domain) : MadeSplits{};
      rows.push_back({made.seed, made.dev ? 1 : 0, made.test ? 1 : 0});
    }
    if (!rows.empty()) file_.createDataSet("made_splits", rows);
  }

  void write_rules(const RulesByDomain& rules) {
    if (rules.empty()) return;
    Json json = Json::object();
    for (const auto& [domain, own] : rules) json[domain] = rules_to_json(own);
    const std::string text = json.dump();
    HighFive::Group root = file_.getGroup("/");
    GrowingMatrix<uint8_t> bytes(root, "entity_rules", 1);
    bytes.append(text);
    bytes.flush();
    rules_digest_ = sha256(text);
  }

  void finish() {
    const bool plain =
        rules_digest_.empty() && std::ranges::all_of(slots_.names, [](const std::string& name) {
          return SlotLabel::parse(name).entity == name;
        });
    std::string digests = rules_digest_;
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
    file_.createAttribute("version", plain ? kPlainVersion : kVersion);
    file_.createAttribute("fingerprint", sha256(digests));
    file_.flush();
  }

 private:
  HighFive::File file_;
  PerSplit<std::unique_ptr<TableWriter>> tables_;
  Labels domains_;
  Labels intents_;
  Labels slots_;
  std::string rules_digest_;
};

}  // namespace

void write_nlu_store(const fs::path& path, const std::function<void(const RowSink&)>& fill,
                     const std::map<std::string, MadeSplits>& made_splits,
                     const RulesByDomain& rules) {
  StagedFile staged(path);
  try {
    Writer writer(staged.path());
    fill([&](Split split, const Utterance& utterance) { writer.add(split, utterance); });
    writer.write_made_splits(made_splits);
    writer.write_rules(rules);
    writer.finish();
  } catch (const HighFive::Exception& error) {
    throw Error("cannot write {}: {}", path.string(), error.what());
  }
  staged.commit();
}

}  // namespace modex
