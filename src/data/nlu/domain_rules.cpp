#include "data/nlu/domain_rules.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/format.h"
#include "data/nlu/known_domains.h"
#include "text/unicode.h"

namespace modex {
namespace {

using Names = std::set<std::string>;

constexpr const char* kAssumedDomain = "default";

// Intents are as often named for what to do, as check_balance is, as for their domain.
constexpr auto kVerbs = std::to_array<std::string_view>(
    {"add",     "ask",      "book",   "buy",    "cancel", "change", "check",  "close",
     "confirm", "create",   "delete", "find",   "get",    "give",   "inform", "list",
     "make",    "open",     "pay",    "play",   "query",  "remove", "report", "request",
     "reset",   "search",   "send",   "set",    "show",   "start",  "stop",   "tell",
     "track",   "transfer", "turn",   "update", "view"});

// One such prefix shows that the intents are phrases, as why_two_charges is.
constexpr auto kPhraseStarts = std::to_array<std::string_view>(
    {"can", "cannot", "cant", "getting", "how", "i", "is", "my", "no", "not", "unable", "what",
     "when", "where", "who", "why", "wrong"});

std::string only_one(const Names& names) { return names.size() == 1 ? *names.begin() : ""; }
std::string listed(const Names& names) { return listing({names.begin(), names.end()}); }

class DomainAssigner {
 public:
  DomainAssigner(std::span<LabelGroup> groups, const DomainRules& rules, ImportLog& log)
      : groups_(groups), rules_(&rules), log_(&log) {}

  void apply_choice() {
    if (rules_->choice == "file") {
      apply("the files' names", [](const LabelGroup& group) {
        const SourceFile& file = *group.file;
        if (!file.name.empty()) return file.name;
        const bool own = !file.split && file.format != SourceFormat::kSeq;
        return tidy_label(own || file.outer_name.empty() ? file.path.stem().string()
                                                         : file.outer_name);
      });
    } else if (rules_->choice == "prefix") {
      apply_prefixes();
      apply("the names of intents without a prefix",
            [](const LabelGroup& group) { return group.intent; });
    } else {
      apply_mapping();
    }
    assume_one();
  }

  void detect() {
    const Names names = trained_names();
    KnownDomains known(rules_->known, groups_);
    const auto is_known = [&](const std::string& name) { return !known.matching(name).empty(); };
    if (const std::string given = tidy_label(rules_->domain); !given.empty()) {
      return apply("the command", [&](const LabelGroup& /*any*/) {
        return is_known(given) ? known.matching(given) : given;
      });
    }
    // With a file per domain, as in training, a new file is a new domain.
    const bool file_per_domain =
        names.size() > 1 && 2 * std::ranges::count_if(names, is_known) >= std::ssize(names);
    if (file_per_domain && !known.follow_prefixes()) {
      apply("the files' names", [&](const LabelGroup& group) {
        const std::string name = name_of(group);
        if (is_known(name)) return known.matching(name);
        return names.contains(name) && !known.is_mixed(*group.file) ? name : "";
      });
    }
    apply("the model's domains",
          [&](const LabelGroup& group) { return known.domain_for(group, *log_); });
    if (!rules_->guesses_new_domains && !file_per_domain) refuse_unplaced_files();
    if (names.size() > 1 || (!rules_->known.empty() && !known.follow_prefixes()))
      apply_names(names);
    apply_other_rows();
    // One prefix for all says no more than the file's name does.
    if (count_fit_prefixes() > (names.empty() ? 0 : 1)) apply_prefixes();
    apply_names(names);
    apply_other_rows();
    assume_one();
  }

 private:
  template <typename Rule>
  Names place(Rule rule) {
    Names given;
    for (LabelGroup& group : groups_) {
      if (!group.domain.empty()) continue;
      group.domain = rule(group);
      if (!group.domain.empty()) given.insert(group.domain);
    }
    return given;
  }

  template <typename Rule>
  void apply(std::string_view origin, Rule rule) {
    if (const Names given = place(rule); !given.empty())
      log_->remark(format_text("took domains from {}: {}", origin, listed(given)));
  }

  std::string name_of(const LabelGroup& group) const {
    const SourceFile& file = *group.file;
    return file.name.empty() && rules_->several_sources && outer_names_differ_ ? file.outer_name
                                                                               : file.name;
  }

  // Such a file is as likely to hold a known domain's new intents as a new domain.
  void refuse_unplaced_files() {
    std::map<std::filesystem::path, bool> placed;
    for (const LabelGroup& group : groups_) {
      if (!group.held_out) placed[group.file->path] |= !group.domain.empty();
    }
    std::vector<std::string> names;
    for (const Domain& domain : rules_->known) names.push_back(domain.name);
    for (const auto& [file, has_domain] : placed) {
      if (has_domain) continue;
      log_->reject(file.string(), 0,
                   "nothing says which domain these intents belong to. Give the rows a 'domain', "
                   "or give --domain with a new name or one of the model's: " +
                       listing(names, 20));
    }
  }

  // A file that holds only dev or test rows is no domain of its own.
  Names trained_names() {
    outer_names_differ_ = std::ranges::any_of(groups_, [&](const LabelGroup& group) {
      return group.file->outer_name != groups_.front().file->outer_name;
    });
    const bool all_held_out = std::ranges::all_of(groups_, &LabelGroup::held_out);
    Names names;
    for (const LabelGroup& group : groups_) {
      if (group.domain.empty() && (all_held_out || !group.held_out)) names.insert(name_of(group));
    }
    names.erase("");
    return names;
  }

  void apply_names(const Names& names) {
    apply(names.size() == 1 ? "the file's name" : "the files' names", [&](const LabelGroup& group) {
      const std::string name = name_of(group);
      return names.contains(name) ? name : "";
    });
  }

  void apply_other_rows() {
    std::map<std::string, Names> of_intent;
    for (const LabelGroup& group : groups_) {
      if (!group.domain.empty()) of_intent[group.intent].insert(group.domain);
    }
    apply("other rows of the same intent",
          [&](const LabelGroup& group) { return only_one(of_intent[group.intent]); });
  }

  Names open_intents() const {
    Names intents;
    for (const LabelGroup& group : groups_) {
      if (group.domain.empty()) intents.insert(group.intent);
    }
    return intents;
  }

  // How many domains the prefixes give, or 0 if they do not look like domains.
  size_t count_fit_prefixes() const {
    const Names intents = open_intents();
    std::map<std::string, size_t> uses;
    size_t paths = 0;
    for (const std::string& intent : intents) {
      ++uses[intent_prefix(intent)];
      paths += intent.find_first_of("/.:") != std::string::npos ? 1 : 0;
    }
    size_t unshared = 0;
    size_t verbs = 0;
    size_t phrases = 0;
    for (const auto& [prefix, count] : uses) {
      unshared += count == 1 ? 1 : 0;
      verbs += std::ranges::count(kVerbs, ascii_lower(prefix));
      phrases += std::ranges::count(kPhraseStarts, ascii_lower(prefix));
    }
    // Prefixes are counted, not intents: a few large families say nothing of a long tail.
    const bool grouped = paths == intents.size() || (2 * unshared <= uses.size() && phrases == 0);
    return !uses.contains("") && grouped && 2 * verbs < uses.size() ? uses.size() : 0;
  }

  void apply_prefixes() {
    apply("the intents' prefixes",
          [](const LabelGroup& group) { return intent_prefix(group.intent); });
  }

  void apply_mapping() {
    apply("the mapping " + rules_->choice, [&](const LabelGroup& group) {
      const auto found = rules_->mapping.find(group.intent);
      return found == rules_->mapping.end() ? "" : found->second;
    });
    if (const Names left = open_intents(); !left.empty()) {
      log_->reject(rules_->choice, 0,
                   "no domain is given to the intents " + listing({left.begin(), left.end()}, 30));
    }
  }

  void assume_one() {
    const int64_t intents = std::ssize(open_intents());
    if (place([](const LabelGroup&) { return kAssumedDomain; }).empty()) return;
    log_->remark(format_text(
        "nothing names a domain for {}, so one was assumed: '{}'. For several, add a 'domain' "
        "field, keep a file per domain, or run `modex data import --domains MAPPING.yaml|prefix`",
        count_of(intents, "intent"), kAssumedDomain));
  }

  std::span<LabelGroup> groups_;
  const DomainRules* rules_;
  ImportLog* log_;
  bool outer_names_differ_ = false;
};

}  // namespace

std::string intent_prefix(const std::string& intent) {
  size_t end = intent.find_first_of("/.:");
  if (end == std::string::npos) end = intent.find_first_of("_-");
  const bool whole = end == std::string::npos || end + 1 == intent.size();
  return whole ? "" : tidy_label(intent.substr(0, end));
}

void assign_domains(std::span<LabelGroup> groups, const DomainRules& rules, ImportLog& log) {
  DomainAssigner assigner(groups, rules, log);
  if (rules.choice.empty()) {
    assigner.detect();
  } else {
    assigner.apply_choice();
  }
}

}  // namespace modex
