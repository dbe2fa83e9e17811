#include "data/nlu/inspection.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/format.h"
#include "data/nlu/source_import.h"
#include "data/nlu/source_row.h"
#include "data/service/nlu_store.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

enum Kind : uint8_t {
  kRareIntents,
  kRareSlots,
  kUntrained,
  kSimilarLabels,
  kConflicts,
  kTestOverlap,
  kDevOverlap,
  kBrokenSpans,
  kOverLong,
  kBadRows
};

// The example is only put into words if it is kept.
template <typename Describe>
void count_in(DataFinding& finding, Describe describe) {
  if (std::cmp_less(finding.count++, DataFinding::kMostExamples))
    finding.examples.push_back(describe());
}

std::string quoted_text(std::string_view text) {
  std::string shown = excerpt_of(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return '"' + shown + '"';
}

std::string label_of(const Utterance& row) { return row.domain + "/" + row.intent; }

template <typename ByLabel>
void find_similar_labels(const ByLabel& labels, DataFinding& finding) {
  std::map<std::string, std::string> first_like;
  for (const auto& entry : labels) {
    std::string bare = ascii_lower(entry.first);
    std::erase_if(bare, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
    const auto [first, added] = first_like.emplace(bare, entry.first);
    if (!added) count_in(finding, [&] { return first->second + " and " + entry.first; });
  }
}

}  // namespace

int64_t DataReport::warnings() const {
  return std::ranges::count_if(
      findings, [](const DataFinding& finding) { return !finding.is_error && finding.count > 0; });
}

int64_t DataReport::errors() const { return findings[kBadRows].count; }

DataInspector::DataInspector() {
  report_.findings = {
      {"rare_intents", format_text("rare intents, with fewer than {} training rows", kFewRows)},
      {"rare_slots", format_text("rare slots, with fewer than {} training spans", kFewRows)},
      {"untrained_labels", "intents and slots that only dev or test has"},
      {"similar_labels", "labels that differ only in case, spacing or punctuation"},
      {"conflicts", "texts under two intents"},
      {"train_test_overlap", "texts that overlap between train and test"},
      {"train_dev_overlap", "texts that overlap between train and dev"},
      {"broken_spans", "spans that cut a word, which may be meant, or have space at an edge"},
      {"over_long", format_text("over-long utterances, of more than {} words or {} characters",
                                kManyWords, kManyCharacters)},
      {"bad_rows", "bad rows, which stop an import", true}};
}

void DataInspector::add(Split split, const Utterance& row) {
  ++report_.intents[row.domain][row.intent][split];
  compare_with_earlier(split, row);
  const std::u32string text = decode_utf8(row.text);
  const std::vector<Range> words = split_words(text);
  if (words.size() > kManyWords || text.size() > kManyCharacters) {
    count_in(report_.findings[kOverLong], [&] {
      return format_text("{} in {}: {}", quoted_text(row.text), label_of(row),
                         count_of(std::ssize(words), "word"));
    });
  }
  for (const Slot& slot : row.slots) {
    ++report_.slots[slot.name][split];
    if (std::ranges::binary_search(words, slot.range.begin, {}, &Range::begin) &&
        std::ranges::binary_search(words, slot.range.end, {}, &Range::end)) {
      continue;
    }
    count_in(report_.findings[kBrokenSpans], [&] {
      return format_text("{} is {} in {}", slot.name, quoted_text(slice(row.text, slot.range)),
                         quoted_text(row.text));
    });
  }
}

void DataInspector::compare_with_earlier(Split split, const Utterance& row) {
  const uint32_t label = labels_.number(label_of(row));
  SeenText& seen = seen_.try_emplace(text_key(row.text), SeenText{label}).first->second;
  if (seen.label != label && !std::exchange(seen.conflict, true)) {
    count_in(report_.findings[kConflicts], [&] {
      return format_text("{} in {} and {}", quoted_text(row.text), labels_.names[seen.label],
                         label_of(row));
    });
  }
  const auto bit = [](Split of) { return static_cast<uint8_t>(1U << static_cast<unsigned>(of)); };
  const uint8_t before = std::exchange(seen.splits, seen.splits | bit(split));
  for (const auto& [kind, other] :
       {std::pair(kTestOverlap, Split::kTest), std::pair(kDevOverlap, Split::kDev)}) {
    const int both = bit(Split::kTrain) | bit(other);
    if ((seen.splits & both) == both && (before & both) != both)
      count_in(report_.findings[kind], [&] { return quoted_text(row.text); });
  }
}

DataReport DataInspector::finish(const ImportLog& log) {
  bool trains = false;
  for (const auto& [domain, intents] : report_.intents) {
    for (const auto& [intent, rows] : intents) trains |= rows[Split::kTrain] > 0;
  }
  // A test set by itself lacks nothing.
  const auto judge = [&](Kind rare, const std::string& label, int64_t trained) {
    if (!trains || trained >= kFewRows) return;
    count_in(report_.findings[trained == 0 ? kUntrained : rare],
             [&] { return trained == 0 ? label : format_text("{}: {}", label, trained); });
  };
  for (const auto& [domain, intents] : report_.intents) {
    for (const auto& [intent, rows] : intents)
      judge(kRareIntents, label_of({"", domain, intent}), rows[Split::kTrain]);
  }
  for (const auto& [slot, spans] : report_.slots) judge(kRareSlots, slot, spans[Split::kTrain]);
  DataFinding& similar = report_.findings[kSimilarLabels];
  find_similar_labels(report_.intents, similar);
  for (const auto& [domain, intents] : report_.intents) find_similar_labels(intents, similar);
  find_similar_labels(report_.slots, similar);
  DataFinding& bad = report_.findings[kBadRows];
  bad.count = log.bad_row_count();
  for (const BadRow& row : log.bad_rows()) bad.examples.push_back(row.message());
  return std::move(report_);
}

DataReport inspect_store(const fs::path& store) {
  const NluStore rows(store);
  DataInspector inspector;
  for (const Split split : kSplits)
    rows.for_each(split, [&](const Utterance& row) { inspector.add(split, row); });
  return inspector.finish();
}

DataReport inspect_bad_source(const fs::path& source, const SourceOptions& options) {
  SourceListing found;
  list_source(source, options, found);
  SourceImport rows(found.files, {}, options, cache_folder() / "stores/rows");
  DataInspector inspector;
  rows.for_each([&](Split split, const Utterance& row) { inspector.add(split, row); });
  return inspector.finish(rows.log());
}

}  // namespace modex
