#include "data/nlu/made_splits.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "core/random.h"

namespace modex {
namespace {

using Given = RowEntry::Given;
/// A bit for each split.
using SplitSet = uint8_t;

constexpr SplitSet bit_of(Split split) { return 1U << static_cast<unsigned>(split); }
constexpr SplitSet kHeldOut = bit_of(Split::kDev) | bit_of(Split::kTest);
constexpr uint64_t kTenth = std::numeric_limits<uint64_t>::max() / 10;

/// A group's labels as numbers that follow their names, and the splits that its rows may go to.
struct GroupPlan {
  uint32_t domain = 0;
  uint32_t intent = 0;
  SplitSet for_unsplit = 0;
  SplitSet for_training = 0;
  /// What the model's training made, if there is a model.
  MadeSplits before;

  // Any other split would hold rows that the model was trained on.
  SplitSet open_to(const RowEntry& row) const {
    // Training had all its splits given, so rows without one are not its rows, and need a dev.
    const bool unrelated = !before.any() && row.given == Given::kNo;
    if (!before.is_recorded() || unrelated) return lacking(row);
    return lacking(row) &
           ((before.dev ? bit_of(Split::kDev) : 0) | (before.test ? bit_of(Split::kTest) : 0));
  }

  SplitSet lacking(const RowEntry& row) const {
    if (row.given == Given::kNo) return for_unsplit;
    if (row.given == Given::kFixed || row.split != Split::kTrain) return 0;
    // Whoever marks each row as train means it.
    return row.given == Given::kByField && for_training == kHeldOut ? 0 : for_training;
  }
};

MadeSplits record_of(std::span<const Domain> known, const std::string& domain) {
  const auto found = std::ranges::find(known, domain, &Domain::name);
  return found == known.end() ? MadeSplits{} : found->made_splits;
}

// A domain that is new to a model takes the seed of its others.
int seed_for(const MadeSplits& before, std::span<const Domain> known) {
  if (before.any()) return before.seed;
  const auto other = std::ranges::find_if(known, &MadeSplits::any, &Domain::made_splits);
  return other == known.end() ? 0 : other->made_splits.seed;
}

std::vector<GroupPlan> plan_groups(std::span<const RowEntry> rows,
                                   std::span<const LabelGroup> groups,
                                   std::span<const Domain> known) {
  struct Label {
    uint32_t number = 0;
    SplitSet given = 0;
  };
  std::vector<SplitSet> given(groups.size());
  for (const RowEntry& row : rows) {
    if (row.given != Given::kNo) given[row.group] |= bit_of(row.split);
  }
  std::map<std::string, Label> domains;
  std::map<std::pair<std::string, std::string>, Label> intents;
  std::map<std::string, SplitSet> families;
  for (size_t i = 0; i < groups.size(); ++i) {
    domains[groups[i].domain].given |= given[i];
    intents[{groups[i].domain, groups[i].intent}].given |= given[i];
    families[groups[i].file->family] |= given[i];
  }
  for (uint32_t number = 0; auto& [name, label] : domains) label.number = number++;
  for (uint32_t number = 0; auto& [name, label] : intents) label.number = number++;
  std::vector<GroupPlan> plans;
  plans.reserve(groups.size());
  for (const LabelGroup& group : groups) {
    const Label domain = domains[group.domain];
    const Label intent = intents[{group.domain, group.intent}];
    const unsigned beside = domain.given | families[group.file->family];
    plans.push_back({domain.number, intent.number, static_cast<SplitSet>(kHeldOut & ~intent.given),
                     static_cast<SplitSet>(kHeldOut & ~beside), record_of(known, group.domain)});
  }
  return plans;
}

/// A domain's rows with one text, which stay together.
struct SameText {
  uint64_t draw = 0;
  std::span<const uint32_t> rows;
  uint32_t intent = std::numeric_limits<uint32_t>::max();
  SplitSet open = kHeldOut;
  Split split = Split::kTrain;
};

/// An intent's texts, by their draws. Test takes from the front and dev from the back.
struct Stratum {
  std::span<SameText> in_training;

  void give(Split split, size_t count) {
    const auto given = split == Split::kTest ? in_training.first(count) : in_training.last(count);
    for (SameText& text : given) text.split = split;
    in_training =
        in_training.subspan(split == Split::kTest ? count : 0, in_training.size() - count);
  }
  bool is_open_to(Split split) const { return (in_training.front().open & bit_of(split)) != 0; }

  // The draws alone decide while that gives 9 to 11%, so most edits of a large intent move nothing.
  void scatter() {
    const size_t texts = in_training.size();
    const auto give_share = [&](Split split, auto is_drawn) {
      const size_t drawn = std::ranges::count_if(in_training, is_drawn, &SameText::draw);
      if (is_open_to(split))
        give(split, std::clamp(drawn, ((9 * texts) + 30) / 100, ((11 * texts) + 69) / 100));
    };
    give_share(Split::kTest, [](uint64_t draw) { return draw < kTenth; });
    give_share(Split::kDev, [](uint64_t draw) { return ~draw < kTenth; });
  }
};

class DomainSplitter {
 public:
  DomainSplitter(std::span<RowEntry> rows, std::span<const GroupPlan> plans, int seed)
      : rows_(rows), plans_(plans), random_(static_cast<uint64_t>(seed)) {}

  /// `order` has one domain's rows, by their keys.
  void split(std::span<const uint32_t> order, PerSplit<int64_t>& moved) {
    std::vector<SameText> texts = gather(order);
    std::ranges::sort(texts, {}, [](const SameText& text) {
      return std::tuple(text.intent, text.open, text.draw);
    });
    std::vector<Stratum> strata;
    for (auto begin = texts.begin(), end = begin; begin != texts.end(); begin = end) {
      while (end != texts.end() && end->intent == begin->intent && end->open == begin->open) ++end;
      strata.push_back({{begin, end}});
      strata.back().scatter();
    }
    for (const Split split : {Split::kTest, Split::kDev}) give_at_least_one(split, texts, strata);
    keep_every_intent_in_training(texts);
    for (const SameText& text : texts) {
      for (const uint32_t i : text.rows) {
        if (rows_[i].given != Given::kNo && (text.open == 0 || text.split == Split::kTrain))
          continue;
        rows_[i].split = text.split;
        ++moved[text.split];
      }
    }
  }

 private:
  std::vector<SameText> gather(std::span<const uint32_t> order) const {
    std::vector<SameText> texts;
    for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
      const uint64_t key = rows_[*begin].key;
      SameText text{random_.fork(key).next()};
      std::optional<Split> given;
      for (; end != order.end() && rows_[*end].key == key; ++end) {
        const RowEntry& row = rows_[*end];
        text.intent = std::min(text.intent, plans_[row.group].intent);
        text.open &= plans_[row.group].open_to(row);
        if (row.given != Given::kNo) given = std::min(given.value_or(row.split), row.split);
      }
      text.rows = {begin, end};
      text.split = given.value_or(Split::kTrain);
      texts.push_back(text);
    }
    return texts;
  }

  static void give_at_least_one(Split split, std::span<const SameText> texts,
                                std::span<Stratum> strata) {
    constexpr size_t kFewestTexts = 5;
    if (texts.size() < kFewestTexts || std::ranges::count(texts, split, &SameText::split) > 0)
      return;
    const auto spare = [&](const Stratum& stratum) {
      return stratum.is_open_to(split) ? stratum.in_training.size() - 1 : 0;
    };
    Stratum& largest = *std::ranges::max_element(strata, {}, spare);
    if (spare(largest) > 0) largest.give(split, 1);
  }

  // An intent may have only texts that it shares with another, and that went with that one.
  void keep_every_intent_in_training(std::span<SameText> texts) const {
    std::set<uint32_t> trained;
    const auto intent_of = [&](uint32_t row) { return plans_[rows_[row].group].intent; };
    const auto train_on = [&](SameText& text) {
      text.split = Split::kTrain;
      for (const uint32_t row : text.rows) trained.insert(intent_of(row));
    };
    for (SameText& text : texts) {
      if (text.split == Split::kTrain) train_on(text);
    }
    const auto is_trained = [&](uint32_t row) { return trained.contains(intent_of(row)); };
    for (SameText& text : texts) {
      if (text.open != 0 && !std::ranges::all_of(text.rows, is_trained)) train_on(text);
    }
  }

  std::span<RowEntry> rows_;
  std::span<const GroupPlan> plans_;
  Random random_;
};

}  // namespace

SplitOutcome make_splits(std::span<RowEntry> rows, std::span<const LabelGroup> groups, int seed,
                         std::span<const Domain> known) {
  const std::vector<GroupPlan> plans = plan_groups(rows, groups, known);
  const auto domain_of = [&](uint32_t row) { return plans[rows[row].group].domain; };
  std::vector<uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](uint32_t row) { return std::pair(domain_of(row), rows[row].key); });
  SplitOutcome outcome;
  for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
    const uint32_t group = rows[*begin].group;
    SplitSet open = 0;
    SplitSet lacking = 0;
    for (; end != order.end() && domain_of(*end) == domain_of(*begin); ++end) {
      const RowEntry& row = rows[*end];
      open |= plans[row.group].open_to(row);
      lacking |= plans[row.group].lacking(row);
    }
    const MadeSplits made{
        seed == SourceOptions::kModelsSeed ? seed_for(plans[group].before, known) : seed,
        (open & bit_of(Split::kDev)) != 0, (open & bit_of(Split::kTest)) != 0};
    DomainSplitter(rows, plans, made.seed).split({begin, end}, outcome.moved);
    outcome.records[groups[group].domain] = made;
    if (open != lacking) outcome.withheld.insert(groups[group].domain);
  }
  return outcome;
}

}  // namespace modex
