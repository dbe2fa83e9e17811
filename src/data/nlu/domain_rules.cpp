#include "data/nlu/domain_rules.h"

#include <algorithm>
#include <set>

#include "core/format.h"
#include "text/out_of_scope.h"
#include "text/unicode.h"

namespace modex {
namespace {

using Names = std::set<std::string>;

constexpr const char* kAssumedDomain = "default";

std::string only_one(const Names& names) { return names.size() == 1 ? *names.begin() : ""; }
std::string listed(const Names& names, size_t most = 8) {
  return listing({names.begin(), names.end()}, most);
}

/// As alarm of alarm_set or alarm/set. Empty if there is none.
std::string intent_prefix(const std::string& intent) {
  size_t end = intent.find_first_of("/.:");
  if (end == std::string::npos) end = intent.find_first_of("_-");
  const bool whole = end == std::string::npos || end + 1 == intent.size();
  return whole ? "" : tidy_label(intent.substr(0, end));
}

class DomainAssigner {
 public:
  DomainAssigner(std::span<LabelGroup> groups, const DomainRules& rules, ImportLog& log)
      : groups_(groups), rules_(&rules), log_(&log) {
    for (const Domain& domain : rules.known) {
      known_[domain.name] = domain.name;
      known_.emplace(ascii_lower(domain.name), domain.name);
      for (const std::string& intent : domain.intents) known_of_intent_[intent].insert(domain.name);
    }
    by_outer_names_ = rules.several_sources && std::ranges::any_of(groups, [&](const auto& group) {
                        return group.file->outer_name != groups.front().file->outer_name;
                      });
  }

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
      apply("the intents' prefixes",
            [](const LabelGroup& group) { return intent_prefix(group.intent); });
      apply("the names of intents without a prefix",
            [](const LabelGroup& group) { return group.intent; });
    } else {
      apply_mapping();
    }
    assume_one();
  }

  void detect() {
    if (const std::string given = tidy_label(rules_->domain); !given.empty())
      return apply("the command", [&](const LabelGroup& /*any*/) { return spelled(given); });
    const Names names = trained_names();
    if (rules_->known.empty() ? names.size() > 1 : are_half_known(names)) {
      refuse_files_of_several_domains();
      apply_names(without_mixed_files(names));
    }
    apply_known_intents();
    apply_other_rows();
    apply_prefixes();
    const auto is_known = [&](const auto& group) {
      return known_of_intent_.contains(group.intent);
    };
    if (rules_->known.size() == 1 && std::ranges::any_of(groups_, is_known))
      apply("the model's only domain", [&](const auto& /*any*/) { return rules_->known[0].name; });
    if (!rules_->guesses_new_domains) refuse_unplaced_intents();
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

  /// The model's domain of this name, in any case, or else nothing.
  std::string known_as(const std::string& name) const {
    auto found = known_.find(name);
    if (found == known_.end()) found = known_.find(ascii_lower(name));
    return found == known_.end() ? "" : found->second;
  }
  std::string spelled(const std::string& name) const {
    return known_as(name).empty() ? name : known_as(name);
  }
  // Then the model's domains were named in the same way.
  bool are_half_known(const Names& names) const {
    const auto is_known = [&](const std::string& name) { return !known_as(name).empty(); };
    return 2 * std::ranges::count_if(names, is_known) >= std::ssize(names);
  }

  std::string name_of(const SourceFile& file) const {
    const bool outer = file.name.empty() && (by_outer_names_ || !known_as(file.outer_name).empty());
    return spelled(outer ? file.outer_name : file.name);
  }

  // A file that holds only dev or test rows is no new domain.
  Names trained_names() const {
    const bool all_held_out = std::ranges::all_of(groups_, &LabelGroup::held_out);
    Names names;
    for (const LabelGroup& group : groups_) {
      const std::string name = name_of(*group.file);
      if (group.domain.empty() && (all_held_out || !group.held_out || !known_as(name).empty()))
        names.insert(name);
    }
    names.erase("");
    return names;
  }

  std::map<const SourceFile*, Names> open_intents_by_file() const {
    std::map<const SourceFile*, Names> intents;
    for (const LabelGroup& group : groups_) {
      if (group.domain.empty()) intents[group.file].insert(group.intent);
    }
    return intents;
  }

  Names open_intents() const {
    Names intents;
    for (auto& [file, own] : open_intents_by_file()) intents.merge(own);
    return intents;
  }

  // A file of several intents, all of which the model knows, is no new domain, whatever its name.
  Names without_mixed_files(Names names) const {
    const auto is_known = [&](const std::string& intent) {
      return known_of_intent_.contains(intent);
    };
    for (const auto& [file, intents] : open_intents_by_file()) {
      const std::string name = name_of(*file);
      if (known_as(name).empty() && intents.size() > 1 && std::ranges::all_of(intents, is_known))
        names.erase(name);
    }
    return names;
  }

  // All of a model's rows may have been in one file, whose name is also that of a domain.
  void refuse_files_of_several_domains() {
    for (const auto& [file, intents] : open_intents_by_file()) {
      const std::string name = known_as(name_of(*file));
      for (const Domain& other : rules_->known) {
        const auto is_foreign = [&](const std::string& intent) {
          return intents.contains(intent) && !known_of_intent_[intent].contains(name);
        };
        if (name.empty() || !std::ranges::all_of(other.intents, is_foreign)) continue;
        log_->reject(file->path.string(), 0,
                     format_text("the file is named for the domain '{}', but also has all the "
                                 "intents of '{}'. Rename or move it, or give the rows a 'domain'",
                                 name, other.name));
      }
    }
  }

  void refuse_unplaced_intents() {
    Names known;
    for (const Domain& domain : rules_->known) known.insert(domain.name);
    for (const auto& [file, intents] : open_intents_by_file()) {
      log_->reject(file->path.string(), 0,
                   format_text("nothing says which domain these intents belong to: {}. Give the "
                               "rows a 'domain', or give --domain with a new name or one of the "
                               "model's: {}",
                               listed(intents), listed(known, 20)));
    }
  }

  void apply_names(const Names& names) {
    apply(names.size() == 1 ? "the file's name" : "the files' names", [&](const LabelGroup& group) {
      const std::string name = name_of(*group.file);
      return names.contains(name) ? name : "";
    });
  }

  void apply_known_intents() {
    apply("the model's intents", [&](const LabelGroup& group) -> std::string {
      const auto found = known_of_intent_.find(group.intent);
      if (found == known_of_intent_.end()) return "";
      if (found->second.size() > 1) {
        log_->reject(group.file->path.string(), 0,
                     format_text("the model has the intent '{}' in {}; name the file for one of "
                                 "these domains, or give the rows a 'domain'",
                                 group.intent, listed(found->second)));
      }
      return *found->second.begin();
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

  // Prefixes are counted, not intents: a few large families say nothing of a long tail.
  bool are_prefixes_domains() const {
    std::map<std::string, Names> intents_of;
    for (const LabelGroup& group : groups_)
      intents_of[intent_prefix(group.intent)].insert(group.intent);
    Names prefixes;
    size_t shared = 0;
    for (const auto& [prefix, intents] : intents_of) {
      prefixes.insert(prefix);
      if (intents.size() > 1) ++shared;
    }
    if (prefixes.size() < 2 || prefixes.contains("")) return false;
    return rules_->known.empty() ? 2 * shared > prefixes.size() : are_half_known(prefixes);
  }

  void apply_prefixes() {
    const bool all = are_prefixes_domains();
    apply("the intents' prefixes", [&](const LabelGroup& group) {
      const std::string prefix = intent_prefix(group.intent);
      return all ? spelled(prefix) : known_as(prefix);
    });
  }

  void apply_mapping() {
    apply("the mapping " + rules_->choice, [&](const LabelGroup& group) {
      const auto found = rules_->mapping.find(group.intent);
      return found == rules_->mapping.end() ? "" : found->second;
    });
    place(
        [](const LabelGroup& group) { return is_out_of_scope(group.intent) ? group.intent : ""; });
    if (const Names left = open_intents(); !left.empty())
      log_->reject(rules_->choice, 0, "no domain is given to the intents " + listed(left, 30));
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
  /// The model's domains, also by their names in lower case.
  std::map<std::string, std::string> known_;
  std::map<std::string, Names> known_of_intent_;
  bool by_outer_names_ = false;
};

}  // namespace

void assign_domains(std::span<LabelGroup> groups, const DomainRules& rules, ImportLog& log) {
  DomainAssigner assigner(groups, rules, log);
  if (rules.choice.empty()) {
    assigner.detect();
  } else {
    assigner.apply_choice();
  }
}

}  // namespace modex
