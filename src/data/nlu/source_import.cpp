#include "data/nlu/source_import.h"

#include <algorithm>

#include "core/format.h"
#include "data/nlu/formats/mapping.h"
#include "data/service/nlu_store.h"

namespace modex {
namespace {

struct OpenText {
  OpenText(const fs::path& path, ImportLog& log, const SourceOptions& options)
      : input(open_input(path)), text(input, path.string(), log, options) {}

  std::ifstream input;
  TextReader text;
};

// Whatever one file lacks, the others are still read.
template <typename Read>
void read_or_log(const fs::path& file, ImportLog& log, Read read) {
  try {
    read();
  } catch (const ReadingStopped&) {
    return;  // It is in the log.
  } catch (const InputError& error) {
    log.reject(file.string(), 0, error.what());
  }
}

// No one record describes rows that were split with different seeds.
void add_record(std::map<std::string, MadeSplits>& records, const std::string& domain,
                MadeSplits made) {
  MadeSplits& sum = records.try_emplace(domain, made).first->second;
  if (!sum.is_recorded() || !made.is_recorded() ||
      (sum.any() && made.any() && sum.seed != made.seed)) {
    sum = {};
  } else if (made.any()) {
    sum = {made.seed, sum.dev || made.dev, sum.test || made.test};
  }
}

}  // namespace

SourceImport::SourceImport(std::vector<SourceFile> files, DomainRules rules, SourceOptions options,
                           const fs::path& beside)
    : files_(std::move(files)), options_(std::move(options)), spool_(beside) {
  read_mapping(rules);
  for (const SourceFile& file : files_) {
    read_or_log(file.path, log_, [&] { read(file); });
    if (too_many_labels_) return;
  }
  if (rows_.empty() && log_.bad_row_count() == 0) {
    log_.reject(files_.front().path.string(), 0,
                source_rules_.has_any_of(files_.front())
                    ? "synonyms, lookups and regexes need rows of their domain in the same source"
                    : "neither this file nor any other has rows");
  }
  read_or_log(files_.front().path, log_, [&] { complete(rules); });
}

void SourceImport::read_mapping(DomainRules& rules) {
  if (rules.choice.empty() || rules.choice == "file" || rules.choice == "prefix") return;
  if (!fs::exists(rules.choice))
    throw InputError("--domains takes file, prefix or a mapping file; there is no {}",
                     rules.choice);
  read_or_log(rules.choice, log_, [&] {
    OpenText file(rules.choice, log_, options_);
    rules.mapping = read_domain_mapping(file.text);
  });
  if (log_.bad_row_count() > 0) rules.choice.clear();
}

void SourceImport::read(const SourceFile& file) {
  group_numbers_.clear();
  if (file.format == SourceFormat::kStore) {
    const NluStore store(file.path);
    const size_t first_group = groups_.size();
    for (const Split split : kSplits)
      store.for_each(split, [&](const Utterance& row) { add(file, {row, split, true}); });
    for (const LabelGroup& group : std::span(groups_).subspan(first_group))
      add_record(made_splits_, group.domain, store.made_splits(group.domain));
    source_rules_.add(store.entity_rules());
    return;
  }
  const int64_t problems = log_.bad_row_count();
  const size_t rows = rows_.size();
  const auto take_row = [&](SourceRow row) {
    tidy_row(row);
    add(file, row);
  };
  const auto take_rule = [&](EntityRule rule) {
    tidy_rule(rule);
    source_rules_.add(file, std::move(rule));
  };
  file.format == SourceFormat::kSeq ? read_seq_folder(file, take_row)
                                    : read_text(file, take_row, take_rule);
  if (rows_.size() > rows || source_rules_.has_any_of(file) || log_.bad_row_count() > problems)
    return;
  if (!file.in_folder) throw InputError("{} has no rows", file.path.string());
  log_.remark(format_text("passed over {}, which has no {}", file.relative,
                          file.format == SourceFormat::kYaml ? "intents under 'nlu:'" : "rows"));
}

void SourceImport::read_seq_folder(const SourceFile& file, const SourceSink& sink) {
  const std::vector<fs::path> parts = file.parts();
  OpenText words(parts[0], log_, options_);
  OpenText intents(parts[1], log_, options_);
  if (parts.size() == 2) {
    log_.remark(format_text("{} has no seq.out, so its rows have no slots",
                            file.relative == "." ? "the folder" : file.relative));
    return read_seq(words.text, nullptr, intents.text, sink);
  }
  OpenText tags(parts[2], log_, options_);
  read_seq(words.text, &tags.text, intents.text, sink);
  tags.text.finish();
}

void SourceImport::read_text(const SourceFile& file, const SourceSink& sink,
                             const RuleSink& rules) {
  OpenText opened(file.path, log_, options_);
  TextReader& text = opened.text;
  if (text.peek().empty()) return;
  SourceFormat format = file.in_folder ? file.format : detect_format(text);
  const bool is_array = trim_blanks(text.peek().front().text).starts_with('[');
  if (file.path.extension() == ".jsonl" &&
      (format == SourceFormat::kUnknown || (format == SourceFormat::kJsonFile && !is_array))) {
    format = SourceFormat::kJsonLines;
  }
  // The parser says what stands in the way, such as a comment.
  if (format == SourceFormat::kUnknown && file.path.extension() == ".json")
    format = SourceFormat::kJsonFile;
  if (format == SourceFormat::kUnknown) {
    throw InputError(
        "the format is not recognised. A table needs a header with the columns 'text' and "
        "'intent', or those that --columns names; docs/data.md has the other formats");
  }
  if (format == SourceFormat::kTable) {
    read_table(text, sink);
  } else if (format == SourceFormat::kConll) {
    read_conll(text, sink);
  } else if (format == SourceFormat::kJsonFile) {
    read_json_file(text, sink, rules);
  } else if (format == SourceFormat::kRasaMarkdown) {
    read_rasa_markdown(text, sink, rules);
  } else if (format != SourceFormat::kYaml) {
    read_json_lines(text, sink);
  } else if (!read_rasa_yaml(text, sink, rules) && !file.in_folder) {
    throw InputError("the file is YAML, but lacks the 'nlu:' of Rasa's training data");
  }
  text.finish();
}

void SourceImport::add(const SourceFile& file, const SourceRow& row) {
  using Given = RowEntry::Given;
  const Utterance& utterance = row.utterance;
  const auto [number, added] =
      group_numbers_.try_emplace({utterance.domain, utterance.intent}, groups_.size());
  if (added) {
    groups_.push_back({&file, utterance.domain, utterance.intent});
    if (!utterance.domain.empty()) domains_.insert(utterance.domain);
    intents_.insert(utterance.intent);
  }
  RowEntry entry{text_key(utterance.text), number->second};
  if (const auto split = row.split ? row.split : file.split) {
    entry.split = *split;
    entry.given = row.published ? Given::kFixed : row.split ? Given::kByField : Given::kByName;
  }
  if (entry.given == Given::kByName) split_by_name_.insert(file.relative);
  groups_[entry.group].held_out &= entry.split != Split::kTrain;
  domain_fields_ |= !row.published && !utterance.domain.empty();
  named_domains_ &= !utterance.domain.empty();
  // A model must hold nothing of the rows that are set aside to score it.
  if (entry.split == Split::kTrain) {
    for (const EntityRule& synonym : row.synonyms) source_rules_.add(entry.group, synonym);
  }
  rows_.push_back(entry);
  spool_.append(utterance);
  check_label_counts();
}

void SourceImport::check_label_counts() {
  const auto check = [&](size_t count, size_t limit, const char* what) {
    too_many_labels_ |= count > limit;
    if (count > limit)
      throw LimitError("there are more {} than the limit of {}; is it the right field?", what,
                       limit);
  };
  check(domains_.size(), kMostDomains, "domains");
  check(intents_.size(), kMostIntents, "intents");
  check(spool_.slot_names(), kMostSlotNames, "slot names");
}

void SourceImport::complete(const DomainRules& rules) {
  if (domain_fields_) log_.remark("took domains from the rows' own field");
  if (named_domains_ && !rules.choice.empty())
    log_.remark("warning: every row names its domain, so --domains has no effect");
  assign_domains(groups_, rules, log_);
  for (const LabelGroup& group : groups_) domains_.insert(group.domain);
  check_label_counts();
  complete_splits(rules.known);
  entity_rules_ = source_rules_.assign(groups_, [&](const RowSink& sink) { for_each(sink); }, log_);
}

void SourceImport::complete_splits(std::span<const Domain> known) {
  if (!split_by_name_.empty()) {
    log_.remark("took splits from the names " +
                listing({split_by_name_.begin(), split_by_name_.end()}));
  }
  const auto [moved, records, withheld] = make_splits(rows_, groups_, options_.split_seed, known);
  std::set<std::string> seeds;
  for (const auto& [domain, made] : records) {
    add_record(made_splits_, domain, made);
    if (made.any()) seeds.insert(std::to_string(made.seed));
  }
  if (!withheld.empty()) {
    log_.remark(
        "made only the splits that the model's training made, lest they hold its training rows, "
        "in: " +
        listing({withheld.begin(), withheld.end()}));
  }
  if (moved[Split::kDev] + moved[Split::kTest] == 0) {
    if (moved[Split::kTrain] > 0) log_.remark("rows without a split all went to train");
    return;
  }
  log_.remark(
      format_text("made the missing splits, by intent and with seed {}: {} to dev, {} to test",
                  listing({seeds.begin(), seeds.end()}), count_of(moved[Split::kDev], "row"),
                  moved[Split::kTest]));
}

void SourceImport::for_each(const RowSink& sink) {
  spool_.rewind();
  Utterance utterance;
  for (const RowEntry& row : rows_) {
    spool_.read(utterance);
    utterance.domain = groups_[row.group].domain;
    utterance.intent = groups_[row.group].intent;
    sink(row.split, utterance);
  }
}

}  // namespace modex
